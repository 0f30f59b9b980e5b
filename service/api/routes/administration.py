"""Keys, the audit trail, and the server's state."""

from http import HTTPStatus

from anyio import to_thread
from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from service.api.backend import Use, caller, router_for
from service.api.forms import documented_form, documented_url, read_form, read_url
from service.api.replies import AuditPage, Info, Keys
from service.api.requests.administration import AuditListing
from service.domain.access import Role
from service.domain.fields import KeyForm
from service.domain.keys import NewKey

router = router_for("Keys and audit")
status = router_for("Status", Role.search)
monitoring = router_for("Status", Role.monitor)


@router.get("/audit", openapi_extra=documented_url(AuditListing))
def read_audit(request: Request, use: Use) -> AuditPage:
    """Who searched, viewed, exported, labelled and deleted what, newest first."""
    listing = read_url(request, AuditListing)
    entries, following = use.trail.page(listing.wanted(), int(listing.cursor or 0), listing.limit)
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


@status.get("/info")
def info(request: Request, use: Use) -> Info:
    """The model, the device and engine really in use, the gallery's size, and your key's role."""
    return Info.of(use, caller(request))


@monitoring.get(
    "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}}
)
def read_metrics() -> Response:
    """For Prometheus."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
