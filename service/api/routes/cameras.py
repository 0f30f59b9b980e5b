"""The cameras, the links between them, and their playback addresses."""

from anyio import to_thread
from fastapi import Request

from service.api.backend import Use, caller, router_for
from service.api.forms import documented_form, read_form
from service.api.replies import Camera, CameraLink, CameraLinks, CameraList
from service.api.requests.administration import CameraForm
from service.domain.access import Role
from service.domain.audit import Entry
from service.search.typos import check_camera

reading = router_for("Cameras", Role.search)
setting = router_for("Cameras")


@reading.get("/cameras")
def list_cameras(use: Use) -> CameraList:
    """Each camera, with its number of crops and its playback address."""
    return CameraList(items=[Camera(**row._asdict()) for row in use.cameras.all()])


@reading.get("/cameras/links")
def list_links(use: Use) -> CameraLinks:
    """The ways that people take between cameras, as the gallery shows them."""
    model, _ = use.models.searchable()
    return CameraLinks(items=[CameraLink(**link._asdict()) for link in model.travel.times().links])


@setting.post("/cameras", openapi_extra=documented_form(CameraForm))
async def set_camera(request: Request, use: Use) -> CameraList:
    """Give a camera a playback address, or with none take it away."""
    async with read_form(request, CameraForm) as form:

        def change() -> CameraList:
            check_camera("name", form.name, use.cameras)
            entry = Entry.of(caller(request), "set_camera", **form.given())
            use.cameras.set_playback(form.name, form.playback, entry)
            return list_cameras(use)

        return await to_thread.run_sync(change)
