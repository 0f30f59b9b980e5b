"""Searching and comparing. Each call that reads the gallery is entered in the audit trail."""

from http import HTTPStatus

from fastapi import Request, Response

from service.api.backend import Backend, Use, router_for
from service.api.forms import documented_form, read_form
from service.api.replies import Embedded, Found, Route
from service.api.requests.search import (
    DetectForm,
    EmbedForm,
    ExplainForm,
    ExportNote,
    QueryForm,
    RouteForm,
    VerifyForm,
)
from service.api.spreadsheet import to_csv
from service.domain.access import Role
from service.domain.audit import Action, extent
from service.domain.errors import AbsentError
from service.domain.matches import Comparison
from service.inference.describer import shown
from service.inference.finding import People
from service.search.explanation import Explanation
from service.search.query import Result

AUDITED_MATCHES = 10  # ids that a search's entry names; an export's names all

router = router_for("Search", Role.search)


@router.post("/query", openapi_extra=documented_form(QueryForm))
async def query(request: Request, use: Use) -> Found:
    """Find a person's sightings, best first. The query's pictures are not kept."""
    return await _find(request, use, "search", AUDITED_MATCHES)


@router.post(
    "/export",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
    openapi_extra=documented_form(QueryForm),
)
async def export(request: Request, use: Use) -> Response:
    """What `/query` finds, as a CSV file that is safe to open in a spreadsheet."""
    found = await _find(request, use, "export", None)
    headers = {"Content-Disposition": 'attachment; filename="sightings.csv"'}
    return Response(to_csv(found.matches), media_type="text/csv", headers=headers)


@router.post(
    "/export/note", status_code=HTTPStatus.NO_CONTENT, openapi_extra=documented_form(ExportNote)
)
async def note_export(request: Request, use: Use) -> None:
    """Enter in the audit trail a file that a client writes itself, from matches that it has."""
    async with read_form(request, ExportNote) as form:
        records = await use.queries.run(
            lambda: use.crops.records(use.crops.keys_of(form.gallery_id).tolist())
        )
    seen = extent((record.camera_id, record.timestamp) for record in records.values())
    use.note(request, "export", **seen, ids=form.gallery_id)


@router.post("/route", openapi_extra=documented_form(RouteForm))
async def route(request: Request, use: Use) -> Route:
    """Where a person went: one match for each of their tracks, in order of time."""
    found = await _find(request, use, "route", None, RouteForm)
    return Route(sightings=found.matches, model=found.model, timings_ms=found.timings_ms)


async def _find(
    request: Request,
    use: Backend,
    action: Action,
    named: int | None,
    kind: type[QueryForm] = QueryForm,
) -> Found:
    use.queries.check_room()  # before the body is parsed, so that a flood costs little
    async with read_form(request, kind) as form:
        found, asked = await use.queries.run(lambda: (_search(use, form), form.given()))
    seen = extent((match.camera_id, match.timestamp) for match in found.matches)
    use.note(request, action, **asked, **seen, ids=[match.id for match in found.matches[:named]])
    return Found(matches=found.matches, model=found.model, timings_ms=found.timings)


def _search(use: Backend, form: QueryForm) -> Result:
    asked = use.cases.inform(form.query(), form.case) if form.case else form.query()
    if isinstance(form, RouteForm):
        return use.search.route(asked, asked.wanted.least if form.verdict else None)
    return use.search.query(asked)


@router.post("/detect", openapi_extra=documented_form(DetectForm))
async def detect(request: Request, use: Use) -> People:
    """The people in a whole frame, if the server has a detector. Nothing is stored."""
    if not (finder := use.finder):
        raise AbsentError("this server has no detector; start it with --detector FILE")
    async with read_form(request, DetectForm) as form:
        return await use.queries.run(lambda: finder.find(form.image.read()))


@router.post("/explain", openapi_extra=documented_form(ExplainForm))
async def explain(request: Request, use: Use) -> Explanation:
    """Why two crops score as they do: their paired stripes, and each one's regions."""
    async with read_form(request, ExplainForm) as form:
        explanation, asked = await use.queries.run(
            lambda: (use.search.explain(form.person()), form.given())
        )
    use.note(request, "explain", **asked)
    return explanation


@router.post("/verify", openapi_extra=documented_form(VerifyForm))
async def verify(request: Request, use: Use) -> Comparison:
    """Do two crops show the same person? Nothing is stored."""
    async with read_form(request, VerifyForm) as form:
        comparison, asked = await use.queries.run(
            lambda: (use.search.verify(shown(form.image, None)), form.given())
        )
    use.note(request, "verify", **asked)
    return comparison


@router.post("/embed", openapi_extra=documented_form(EmbedForm))
async def embed(request: Request, use: Use) -> Embedded:
    """Each picture's vector. Nothing is stored."""
    async with read_form(request, EmbedForm) as form:
        vectors, model = await use.bulk.run(
            lambda: use.search.embed(shown(form.image, form.box)), len(form.image)
        )
    return Embedded(vectors=vectors.tolist(), model=model)
