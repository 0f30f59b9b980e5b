"""Adding, reading and correcting crops."""

from dataclasses import replace
from http import HTTPStatus

from fastapi import Request, Response

from service.api.backend import Use, caller, router_for
from service.api.forms import documented_form, documented_url, read_form, read_url
from service.api.problems import kind_of, problem
from service.api.replies import PICTURE, Added, Deleted, Labelled, Page, Shifted
from service.api.requests.gallery import AddForm, Deletion, LabelForm, Listing, ShiftForm
from service.domain.access import Role
from service.domain.audit import Entry, extent
from service.domain.crops import Outcome, Record
from service.domain.errors import RefusalError, UnknownCropError
from service.operations import metrics
from service.search.typos import check_cameras
from service.store.selection import Selection

adding = router_for("Gallery", Role.ingest)
reading = router_for("Gallery", Role.search)
correcting = router_for("Gallery")


@adding.post("/gallery", response_model=Added, openapi_extra=documented_form(AddForm))
async def add_crops(request: Request, use: Use) -> Added | Response:
    """Add crops. A bad image doesn't fail its batch, but a batch of nothing else gets a 4xx."""
    async with read_form(request, AddForm) as form:
        results = await use.bulk.run(
            lambda: use.ingest.add(form.uploads(), caller(request), form.update), len(form.image)
        )
    refusals = [result for result in results if isinstance(result, RefusalError)]
    items = [Outcome.of(result) for result in results]
    for item in items:
        metrics.CROPS.labels(item.status).inc()
    if any(item.status != "rejected" for item in items):
        return Added(items=items)
    kind = kind_of(refusals[0]) if refusals else "conflict"
    detail = f"nothing was accepted; image 1: {items[0].error}"
    return problem(kind, detail, items=items)


@reading.get("/gallery", openapi_extra=documented_url(Listing))
def list_crops(request: Request, use: Use) -> Page:
    """A page of records."""
    listing = read_url(request, Listing)
    check_cameras((selection := listing.selection()).where, use.cameras)
    total = None
    if listing.count:
        selection = replace(selection, last_key=listing.as_of or use.crops.last_key())
        total = use.crops.count(selection)
    records, following = use.crops.page(
        selection, listing.cursor, listing.limit, listing.newest_first, listing.order == "time"
    )
    seen = extent((record.camera_id, record.timestamp) for record in records)
    use.note(request, "list", **listing.given() | seen)
    return Page(items=records, next_cursor=following, total=total, as_of=selection.last_key)


@reading.get("/gallery/{id}")
def get_crop(id: str, request: Request, use: Use) -> Record:
    """One crop's record."""
    record = use.crops.record(id)
    use.note(
        request, "view", ids=[id], part="record", **extent([(record.camera_id, record.timestamp)])
    )
    return record


@reading.get("/gallery/{id}/image", response_class=Response, responses=PICTURE)
def get_image(id: str, request: Request, use: Use) -> Response:
    """One crop's picture."""
    record, image = use.crops.record(id), use.crops.image(id)
    use.note(
        request, "view", ids=[id], part="image", **extent([(record.camera_id, record.timestamp)])
    )
    return Response(image.data, media_type=image.media_type)


@reading.post("/label", openapi_extra=documented_form(LabelForm))
async def label(request: Request, use: Use) -> Labelled:
    """Give stored crops a label, or take theirs away."""
    async with read_form(request, LabelForm) as form:
        labels = dict.fromkeys(form.gallery_id, form.label)
        change = labels, form.whole_tracks, caller(request), form.replace
        return Labelled(labelled=await use.queries.run(lambda: use.corrections.label(*change)))


@correcting.post("/shift-times", openapi_extra=documented_form(ShiftForm))
async def shift_times(request: Request, use: Use) -> Shifted:
    """Correct the times of a camera whose clock was wrong, over a range or for all of its crops."""
    async with read_form(request, ShiftForm) as form:
        entry = Entry.of(caller(request), "shift_times", **form.given())
        change = Selection(form.where()), form.by, form.dry_run, entry
        count = await use.bulk.run(lambda: use.corrections.shift_times(*change))
    return Shifted(shifted=0 if form.dry_run else count, matched=count)


@correcting.delete("/gallery/{id}", status_code=HTTPStatus.NO_CONTENT)
def delete_crop(id: str, request: Request, use: Use) -> None:
    """Delete a crop's record, picture and descriptor."""
    if not use.corrections.delete(Selection(ids=frozenset({id})), False, caller(request), {}).crops:
        raise UnknownCropError(id)


@correcting.delete("/gallery", openapi_extra=documented_url(Deletion))
def delete_crops(request: Request, use: Use) -> Deleted:
    """Delete every crop that passes all the filters given. At least one is needed."""
    asked = read_url(request, Deletion)
    done = use.corrections.delete(asked.selection(), asked.dry_run, caller(request), asked.given())
    return Deleted(
        deleted=0 if asked.dry_run else done.crops,
        matched=done.crops,
        standing_queries=done.still_wanted,
        ended_standing_queries=done.ended,
    )
