"""Deleting, adapting, keys, the audit trail and metrics."""

from http import HTTPStatus

from anyio import to_thread
from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from service.api.backend import Use, caller, router_for
from service.api.forms import documented_form, documented_url, read_form, read_url
from service.api.replies import AuditPage, Deleted, Keys
from service.api.requests import AuditListing, Deletion
from service.domain.access import Role
from service.domain.errors import UnknownCropError
from service.domain.fields import KeyForm
from service.domain.keys import NewKey
from service.search.adaptation import Adaptation, Report
from service.store.selection import Selection

router = router_for()
monitoring = router_for(Role.monitor)


@router.delete("/gallery/{id}", status_code=HTTPStatus.NO_CONTENT)
def delete_crop(id: str, request: Request, use: Use) -> None:
    """Delete a crop's record, picture and descriptor."""
    if not use.gallery.delete(Selection(ids=frozenset({id})), caller(request), {}):
        raise UnknownCropError(id)


@router.delete("/gallery", openapi_extra=documented_url(Deletion))
def delete_crops(request: Request, use: Use) -> Deleted:
    """Delete every crop that passes all the filters given. At least one is needed."""
    deletion = read_url(request, Deletion)
    if deletion.dry_run:
        return Deleted(deleted=0, matched=use.gallery.count_doomed(deletion.selection()))
    count = use.gallery.delete(deletion.selection(), caller(request), deletion.given())
    return Deleted(deleted=count, matched=count)


@router.post("/adapt")
def adapt(request: Request, use: Use) -> Report:
    """Learn a metric from the labelled crops. It goes live only if it is better."""
    return use.gallery.adapt(caller(request))


@router.get("/adapt")
def adaptation(use: Use) -> Adaptation:
    """The learned metric and the corrected cameras, and how far a `POST /adapt` has got."""
    return use.gallery.adapter.state()


@router.delete("/adapt", status_code=HTTPStatus.NO_CONTENT)
def undo_adaptation(request: Request, use: Use) -> None:
    """Take the learned metric back."""
    use.gallery.adapter.undo(caller(request))


@router.get("/audit", openapi_extra=documented_url(AuditListing))
def read_audit(request: Request, use: Use) -> AuditPage:
    """Who searched, viewed, exported, labelled and deleted what, newest first."""
    listing = read_url(request, AuditListing)
    entries, following = use.trail.page(listing.wanted(), listing.cursor, listing.limit)
    use.note(request, "read_audit", asked=listing.given())
    return AuditPage(items=entries, next_cursor=str(following) if following else None)


@router.get("/keys")
def list_keys(use: Use) -> Keys:
    """Each key's name and role. The keys themselves are not kept."""
    return Keys(items=use.keyring.all())


@router.post("/keys", status_code=HTTPStatus.CREATED, openapi_extra=documented_form(KeyForm))
async def create_key(request: Request, use: Use) -> NewKey:
    """Make a key."""
    async with read_form(request, KeyForm) as form:
        return await to_thread.run_sync(use.keyring.create, form.name, form.role, caller(request))


@router.delete("/keys/{name}", status_code=HTTPStatus.NO_CONTENT)
def revoke_key(name: str, request: Request, use: Use) -> None:
    """Revoke a key, from its next request on."""
    use.keyring.revoke(name, caller(request))


@monitoring.get(
    "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}}
)
def read_metrics() -> Response:
    """For Prometheus."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
