"""Standing queries, which an operator registers, and their webhooks, which an admin sets."""

from http import HTTPStatus

from anyio import to_thread
from fastapi import Request

from service.api.backend import Use, caller, router_for
from service.api.forms import documented_form, read_form
from service.api.replies import Standing, StandingList, WebhookList
from service.api.requests import StandingForm, WebhookForm
from service.domain.access import Role
from service.store.standing import StandingQuery
from service.store.webhooks import NewWebhook

queries = router_for(Role.search)
webhooks = router_for()


@queries.post(
    "/standing-queries", status_code=HTTPStatus.CREATED, openapi_extra=documented_form(StandingForm)
)
async def start_standing_query(request: Request, use: Use) -> StandingQuery:
    """Until it expires, send an event for each new track that shows this person."""
    by = caller(request)
    async with read_form(request, StandingForm) as form:
        return await use.queries.run(
            1, lambda: use.gallery.stand(form.query(by), form.person(), by, form.digests())
        )


@queries.get("/standing-queries")
def list_standing_queries(use: Use) -> StandingList:
    """Those in force, with what became of their events."""
    watch = use.gallery.watch
    events = watch.outbox.deliveries()
    return StandingList(items=[Standing(events=events[q.id], **vars(q)) for q in watch.all()])


@queries.delete("/standing-queries/{id}", status_code=HTTPStatus.NO_CONTENT)
def cancel_standing_query(id: str, request: Request, use: Use) -> None:
    """End one now, and delete its pictures."""
    use.gallery.watch.cancel(id, caller(request))


@webhooks.post("/webhooks", openapi_extra=documented_form(WebhookForm))
async def set_webhook(request: Request, use: Use) -> NewWebhook:
    """Give a name to an address that events may go to, or change a name's address."""
    async with read_form(request, WebhookForm) as form:
        change = form.name, str(form.url), caller(request)
        return await to_thread.run_sync(use.gallery.watch.webhooks.set, *change)


@webhooks.get("/webhooks")
def list_webhooks(use: Use) -> WebhookList:
    """Each one's name and host."""
    return WebhookList(items=use.gallery.watch.webhooks.all())


@webhooks.delete("/webhooks/{name}", status_code=HTTPStatus.NO_CONTENT)
def remove_webhook(name: str, request: Request, use: Use) -> None:
    """Remove one that no standing query uses."""
    use.gallery.watch.webhooks.remove(name, caller(request))
