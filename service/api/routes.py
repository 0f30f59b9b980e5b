"""The calls. docs/api.md is their manual."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBearer

from service.api.forms import documented_form, documented_url, read_form, read_url
from service.api.lanes import Carpool, Lane
from service.api.problems import DOCUMENTED, problem
from service.api.replies import Added, Embedded, Found, Health, Info, Page
from service.api.requests import AddForm, EmbedForm, Listing, QueryForm, VerifyForm
from service.errors import RefusalError
from service.gallery.gallery import Gallery
from service.gallery.intake import Upload
from service.records import Comparison, Outcome, Record

SMALL_ADD = 8  # images
PRIVATE_FILE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


@dataclass(frozen=True)
class Backend:
    gallery: Gallery
    crops: Lane
    queries: Lane
    small_adds: Carpool[Upload | RefusalError, Outcome | RefusalError]


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Use = Annotated[Backend, Depends(_backend)]

# `KeyGuard` checks the key. This dependency only tells the docs page to ask for one.
keyed = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))], responses=DOCUMENTED)
probes = APIRouter()


@keyed.post("/gallery", response_model=Added, openapi_extra=documented_form(AddForm))
async def add_crops(request: Request, use: Use) -> Added | Response:
    """Add crops. A bad image doesn't fail its batch, but a batch of nothing else gets a 4xx."""
    async with read_form(request, AddForm) as form:
        if len(form.image) <= SMALL_ADD:
            results = await use.small_adds.run(form.uploads())
        else:
            results = await use.crops.run(len(form.image), lambda: use.gallery.add(form.uploads()))
    refusals = [result for result in results if isinstance(result, RefusalError)]
    items = [Outcome.of(result) for result in results]
    if any(item.status != "rejected" for item in items):
        return Added(items=items)
    status = refusals[0].status if refusals else HTTPStatus.CONFLICT
    detail = f"nothing was accepted; image 1: {items[0].error}"
    return problem(status, detail, items=[item.model_dump() for item in items])


@keyed.get("/gallery", openapi_extra=documented_url(Listing))
def list_crops(request: Request, use: Use) -> Page:
    """A page of records, in the order they were added."""
    listing = read_url(request, Listing)
    records, following = use.gallery.page(listing.where(), listing.cursor, listing.limit)
    return Page(items=records, next_cursor=str(following) if following else None)


@keyed.get("/gallery/{id}")
def get_crop(id: str, use: Use) -> Record:
    """One crop's record."""
    return use.gallery.store.record(id)


@keyed.get(
    "/gallery/{id}/image",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": {}, "image/png": {}}}},
)
def get_image(id: str, use: Use) -> Response:
    """One crop's picture."""
    image = use.gallery.store.image(id)
    return Response(image.data, media_type=image.media_type, headers=PRIVATE_FILE)


@keyed.delete("/gallery/{id}", status_code=HTTPStatus.NO_CONTENT)
def delete_crop(id: str, use: Use) -> None:
    """Delete a crop's record, picture and descriptor."""
    use.gallery.delete(id)


@keyed.post("/query", openapi_extra=documented_form(QueryForm))
async def query(request: Request, use: Use) -> Found:
    """Find a person's sightings, best first. The query's pictures are not kept."""
    async with read_form(request, QueryForm) as form:
        matches, timings = await use.queries.run(1, lambda: use.gallery.query(form.query()))
    return Found(matches=matches, model=use.gallery.manifest.title, timings_ms=timings)


@keyed.post("/verify", openapi_extra=documented_form(VerifyForm))
async def verify(request: Request, use: Use) -> Comparison:
    """Do two crops show the same person? Nothing is stored."""
    async with read_form(request, VerifyForm) as form:
        return await use.queries.run(1, lambda: use.gallery.verify(form.image))


@keyed.post("/embed", openapi_extra=documented_form(EmbedForm))
async def embed(request: Request, use: Use) -> Embedded:
    """Each picture's vector. Nothing is stored."""
    async with read_form(request, EmbedForm) as form:
        described = await use.crops.run(
            len(form.image), lambda: use.gallery.embed(form.image, form.box, urgent=False)
        )
    return Embedded(vectors=described.vectors.tolist(), model=use.gallery.manifest.title)


@keyed.get("/info")
def info(use: Use) -> Info:
    """The model, the device and engine really in use, and the gallery's size."""
    return Info.of(use.gallery)


@probes.get("/healthz")
async def healthz() -> Health:
    """200 while the process is alive."""
    return Health(status="alive")


@probes.get("/readyz", responses={503: DOCUMENTED[503]})
def readyz(use: Use) -> Health:
    """200 once the model is warm, the store answers and the index has caught up with it."""
    use.gallery.follower.catch_up()
    return Health(status="ready")


@probes.get("/", include_in_schema=False)
async def home() -> RedirectResponse:
    return RedirectResponse("docs")
