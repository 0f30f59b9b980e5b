"""Cases: what operators have confirmed and ruled out, and the report."""

import hashlib
from http import HTTPStatus

from fastapi import Request, Response

from service.api.backend import Use, caller, router_for
from service.api.forms import documented_form, documented_url, read_form, read_url
from service.api.replies import PICTURE, CaseList
from service.api.requests.cases import CaseChange, CaseForm, CaseListing, MarkForm, ReportOptions
from service.cases.report import write_report
from service.domain.access import Role
from service.domain.audit import Entry, extent
from service.domain.cases import WholeCase

router = router_for("Cases", Role.search)
deleting = router_for("Cases")


@router.post("/cases", status_code=HTTPStatus.CREATED, openapi_extra=documented_form(CaseForm))
async def open_case(request: Request, use: Use) -> WholeCase:
    """Open a case about a person. Give `/query` or `/route` its id to search with it."""
    async with read_form(request, CaseForm) as form:

        def opened() -> WholeCase:
            entry = Entry.of(caller(request), "open_case", **form.given())
            return use.cases.open(form.name, form.notes, form.person(), form.hold, entry)

        return await use.queries.run(opened)


@router.get("/cases", openapi_extra=documented_url(CaseListing))
def list_cases(request: Request, use: Use) -> CaseList:
    """The open cases and then the closed ones, each newest first."""
    return CaseList(items=use.cases.newest(read_url(request, CaseListing).limit))


@router.get("/cases/{id}")
def get_case(id: str, request: Request, use: Use) -> WholeCase:
    """A case with its sightings."""
    case = use.cases.whole(id)
    use.note(request, "view", case=id, part="record")
    return case


@router.get("/cases/{id}/image", response_class=Response, responses=PICTURE)
def get_case_picture(id: str, request: Request, use: Use) -> Response:
    """A picture of the person."""
    picture = use.cases.picture(id)
    use.note(request, "view", case=id, part="image")
    return Response(picture.data, media_type=picture.media_type)


@router.post("/cases/{id}", openapi_extra=documented_form(CaseChange))
async def change_case(id: str, request: Request, use: Use) -> WholeCase:
    """Rename a case, change its notes or its hold, close it, or open it again."""
    async with read_form(request, CaseChange) as form:
        texts = form.model_dump(include={"name", "notes"}, exclude_none=True)
        entry = Entry.of(caller(request), "change_case", case=id, **form.given())
        return await use.queries.run(
            lambda: use.cases.change(id, texts, form.closed, form.hold, entry)
        )


@router.post("/cases/{id}/marks", openapi_extra=documented_form(MarkForm))
async def mark_sightings(id: str, request: Request, use: Use) -> WholeCase:
    """Mark sightings as right or wrong. A mark holds for the crop's whole track."""
    async with read_form(request, MarkForm) as form:
        change = id, form.gallery_id, form.mark, caller(request)
        return await use.queries.run(lambda: use.cases.mark(*change))


@router.get(
    "/cases/{id}/report",
    response_class=Response,
    responses={200: {"content": {"text/html": {}}}},
    openapi_extra=documented_url(ReportOptions),
)
def get_report(id: str, request: Request, use: Use) -> Response:
    """One printable file with the confirmed sightings. The audit trail keeps its SHA-256."""
    zone, case = read_url(request, ReportOptions).timezone, use.cases.whole(id)
    model = use.models.current.manifest.title
    report = write_report(case, use.cases, use.crops, model, zone, caller(request))
    shown = [each.record for each in case.sightings if each.record and each.mark == "right"]
    seen = extent((record.camera_id, record.timestamp) for record in shown)
    digest = hashlib.sha256(report).hexdigest()
    use.note(request, "report", case=id, sha256=digest, ids=[r.id for r in shown], **seen)
    headers = {"Content-Disposition": f'attachment; filename="case-{case.id[:8]}.html"'}
    return Response(report, media_type="text/html", headers=headers)


@deleting.delete("/cases/{id}", status_code=HTTPStatus.NO_CONTENT)
def delete_case(id: str, request: Request, use: Use) -> None:
    """Delete a case with its marks and its own pictures. The gallery's crops stay."""
    use.cases.delete(id, caller(request))
