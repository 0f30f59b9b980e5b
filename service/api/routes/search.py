"""An operator's calls. Each that reads the gallery is entered in the audit trail."""

from fastapi import Request, Response

from service.api.backend import Backend, Use, caller, router_for
from service.api.forms import documented_form, documented_url, read_form, read_url
from service.api.replies import Embedded, Found, Info, Labelled, Page
from service.api.requests import EmbedForm, ExplainForm, LabelForm, Listing, QueryForm, VerifyForm
from service.api.spreadsheet import to_csv
from service.domain.access import Role
from service.domain.crops import Comparison, Record
from service.search.explanation import Explanation
from service.store.audit import Action

AUDITED_MATCHES = 10  # ids that a search's entry names; an export's names all

router = router_for(Role.search)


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


async def _find(request: Request, use: Backend, action: Action, named: int | None) -> Found:
    use.queries.check_room()  # before the body is parsed, so that a flood costs little
    async with read_form(request, QueryForm) as form:
        (matches, timings), asked = await use.queries.run(
            1, lambda: (use.gallery.query(form.query()), form.given())
        )
    use.note(request, action, **asked, count=len(matches), ids=[m.id for m in matches[:named]])
    return Found(matches=matches, model=use.gallery.manifest.title, timings_ms=timings)


@router.post("/explain", openapi_extra=documented_form(ExplainForm))
async def explain(request: Request, use: Use) -> Explanation:
    """Why two crops score as they do: their paired stripes, and each one's regions."""
    async with read_form(request, ExplainForm) as form:
        explanation, asked = await use.queries.run(
            1, lambda: (use.gallery.explain(form.person()), form.given())
        )
    use.note(request, "explain", **asked)
    return explanation


@router.post("/verify", openapi_extra=documented_form(VerifyForm))
async def verify(request: Request, use: Use) -> Comparison:
    """Do two crops show the same person? Nothing is stored."""
    async with read_form(request, VerifyForm) as form:
        comparison, asked = await use.queries.run(
            1, lambda: (use.gallery.verify(form.image), form.given())
        )
    use.note(request, "verify", **asked)
    return comparison


@router.post("/embed", openapi_extra=documented_form(EmbedForm))
async def embed(request: Request, use: Use) -> Embedded:
    """Each picture's vector. Nothing is stored."""
    describe = use.gallery.describer.describe
    async with read_form(request, EmbedForm) as form:
        described = await use.crops.run(
            len(form.image), lambda: describe(form.image, form.box, urgent=False)
        )
    return Embedded(vectors=described.vectors.tolist(), model=use.gallery.manifest.title)


@router.post("/label", openapi_extra=documented_form(LabelForm))
async def label(request: Request, use: Use) -> Labelled:
    """Give stored crops a label, or take theirs away."""
    async with read_form(request, LabelForm) as form:
        change = form.gallery_id, form.label, form.whole_tracks, caller(request)
        return Labelled(labelled=await use.queries.run(1, lambda: use.gallery.label(*change)))


@router.get("/gallery", openapi_extra=documented_url(Listing))
def list_crops(request: Request, use: Use) -> Page:
    """A page of records, in the order they were added."""
    listing = read_url(request, Listing)
    records, following = use.gallery.page(
        listing.selection(), listing.cursor, listing.limit, listing.newest_first
    )
    use.note(request, "list", **listing.given(), count=len(records))
    return Page(items=records, next_cursor=str(following) if following else None)


@router.get("/gallery/{id}")
def get_crop(id: str, request: Request, use: Use) -> Record:
    """One crop's record."""
    record = use.gallery.store.record(id)
    use.note(request, "view", ids=[id], part="record")
    return record


@router.get(
    "/gallery/{id}/image",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}, "image/png": {}}}},
)
def get_image(id: str, request: Request, use: Use) -> Response:
    """One crop's picture."""
    image = use.gallery.store.image(id)
    use.note(request, "view", ids=[id], part="image")
    return Response(image.data, media_type=image.media_type)


@router.get("/info")
def info(request: Request, use: Use) -> Info:
    """The model, the device and engine really in use, the gallery's size, and your key's role."""
    return Info.of(use.gallery, caller(request))
