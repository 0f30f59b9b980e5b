"""The one call that a camera may make."""

from http import HTTPStatus

from fastapi import Request, Response

from service.api.backend import Use, router_for
from service.api.forms import documented_form, read_form
from service.api.problems import problem
from service.api.replies import Added
from service.api.requests import AddForm
from service.domain.access import Role
from service.domain.crops import Outcome
from service.domain.errors import RefusalError
from service.operations import metrics

router = router_for(Role.ingest)


@router.post("/gallery", response_model=Added, openapi_extra=documented_form(AddForm))
async def add_crops(request: Request, use: Use) -> Added | Response:
    """Add crops. A bad image doesn't fail its batch, but a batch of nothing else gets a 4xx."""
    async with read_form(request, AddForm) as form:
        if form.is_small():
            results = await use.small_adds.run(form.uploads())
        else:
            results = await use.crops.run(len(form.image), lambda: use.gallery.add(form.uploads()))
    refusals = [result for result in results if isinstance(result, RefusalError)]
    items = [Outcome.of(result) for result in results]
    for item in items:
        metrics.CROPS.labels(item.status).inc()
    if any(item.status != "rejected" for item in items):
        return Added(items=items)
    status = refusals[0].status if refusals else HTTPStatus.CONFLICT
    detail = f"nothing was accepted; image 1: {items[0].error}"
    return problem(status, detail, items=[item.model_dump() for item in items])
