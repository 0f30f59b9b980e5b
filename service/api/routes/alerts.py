"""An operator's standing queries and alerts, and the webhooks that an admin sets."""

from http import HTTPStatus

from anyio import to_thread
from fastapi import Request, Response

from service.api.backend import Use, caller, router_for
from service.api.forms import documented_form, documented_url, read_form, read_url
from service.api.replies import (
    PICTURE,
    Acknowledged,
    AlertList,
    Standing,
    StandingList,
    Tested,
    WebhookList,
)
from service.api.requests.alerts import AcknowledgeForm, AlertListing, StandingForm, WebhookForm
from service.domain.access import Role
from service.domain.alerts import StandingQuery
from service.domain.audit import Entry
from service.store.webhooks import NewWebhook

router = router_for("Watchlist", Role.search)
webhooks = router_for("Webhooks")


@router.post(
    "/standing-queries", status_code=HTTPStatus.CREATED, openapi_extra=documented_form(StandingForm)
)
async def start_standing_query(request: Request, use: Use) -> StandingQuery:
    """Until it expires, raise an alert for each new track that shows this person."""
    by = caller(request)
    async with read_form(request, StandingForm) as form:

        def start() -> StandingQuery:
            entry = Entry.of(by, "start_standing_query", image_sha256=form.digests())
            return use.standing.start(
                form.query(by), form.person().pictures, form.inbox_only, entry
            )

        return await use.queries.run(start)


@router.get("/standing-queries")
def list_standing_queries(use: Use) -> StandingList:
    """Those in force, with what became of their events."""
    events = use.outbox.deliveries()
    items = [
        Standing(events=events[query.id], old_matches=old_matches, **vars(query))
        for query, _, old_matches in use.standing.all()
    ]
    return StandingList(items=items, false_alerts=use.standing.false_alerts())


@router.get("/standing-queries/{id}/image", response_class=Response, responses=PICTURE)
def get_wanted_picture(id: str, request: Request, use: Use) -> Response:
    """The first picture of the person."""
    picture = use.standing.picture(id)
    use.note(request, "view", standing_query=id, part="image")
    return Response(picture.data, media_type=picture.media_type)


@router.delete("/standing-queries/{id}", status_code=HTTPStatus.NO_CONTENT)
def cancel_standing_query(id: str, request: Request, use: Use) -> None:
    """End one now, and delete its pictures."""
    use.standing.cancel(id, caller(request))


@router.get("/alerts", openapi_extra=documented_url(AlertListing))
def list_alerts(request: Request, use: Use) -> AlertList:
    """The inbox: alerts that nobody has acknowledged, newest first."""
    listing = read_url(request, AlertListing)
    items = use.inbox.newest(listing.limit, listing.all)
    return AlertList(items=items, waiting=use.inbox.count_waiting())


@router.post("/alerts/acknowledge", openapi_extra=documented_form(AcknowledgeForm))
async def acknowledge_alerts(request: Request, use: Use) -> Acknowledged:
    """Take alerts out of the inbox, for every operator."""
    async with read_form(request, AcknowledgeForm) as form:
        count = await to_thread.run_sync(use.inbox.acknowledge, form.id, caller(request))
    return Acknowledged(acknowledged=count)


@webhooks.post("/webhooks", openapi_extra=documented_form(WebhookForm))
async def set_webhook(request: Request, use: Use) -> NewWebhook:
    """Give a name to an address that events may go to, or change a name's address."""
    async with read_form(request, WebhookForm) as form:
        change = form.name, str(form.url), caller(request)
        return await to_thread.run_sync(use.webhooks.set, *change)


@webhooks.get("/webhooks")
def list_webhooks(use: Use) -> WebhookList:
    """Each one's name and host."""
    return WebhookList(items=use.webhooks.all())


@webhooks.post("/webhooks/{name}/test")
def send_test_event(name: str, request: Request, use: Use) -> Tested:
    """Send it one signed `webhook.test` event now, and say how that went."""
    error = use.sender.send_test(name)
    use.note(request, "test_webhook", name=name, error=error)
    return Tested(delivered=error is None, error=error)


@webhooks.delete("/webhooks/{name}", status_code=HTTPStatus.NO_CONTENT)
def remove_webhook(name: str, request: Request, use: Use) -> None:
    """Remove one that no standing query uses."""
    use.webhooks.remove(name, caller(request))
