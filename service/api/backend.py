"""What the routes work with. `service.app` builds it."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request

from model.runtime.cores import usable_cores
from service.alerts.standing_queries import StandingQueries
from service.alerts.webhook_sender import WebhookSender
from service.api.guards import Allow
from service.api.problems import DOCUMENTED
from service.api.queues import Queue
from service.cases.cases import Cases
from service.domain import limits
from service.domain.access import Caller, Role
from service.domain.audit import Action
from service.inference.finding import PersonFinder
from service.ingest.adding import Ingest
from service.ingest.corrections import Corrections
from service.ingest.labelling import Labelling
from service.operations.retention import Retention
from service.search.query import Search
from service.search.served import ServedModels
from service.store.audit import Trail
from service.store.cameras import Cameras
from service.store.crops import Crops
from service.store.database import Database
from service.store.inbox import Inbox
from service.store.keyring import Keyring
from service.store.outbox import Outbox
from service.store.webhooks import Webhooks


@dataclass
class Backend:
    database: Database
    models: ServedModels
    ingest: Ingest
    corrections: Corrections
    search: Search
    labelling: Labelling
    cases: Cases
    finder: PersonFinder | None
    standing: StandingQueries
    sender: WebhookSender
    retention: Retention
    keyring: Keyring
    trail: Trail

    def __post_init__(self) -> None:
        database = self.database
        self.crops, self.cameras = Crops(database), Cameras(database)
        self.inbox, self.outbox, self.webhooks = (
            Inbox(database),
            Outbox(database),
            Webhooks(database),
        )
        self.bulk = Queue("crops", limits.WAITING_CROPS_A_CORE * max(usable_cores(), 2))
        self.queries = Queue("queries", limits.WAITING_QUERIES)

    def note(self, request: Request, action: Action, **details: Any) -> None:
        self.trail.note(caller(request), action, **details)


def caller(request: Request) -> Caller:
    return request.scope["caller"]


def router_for(tag: str, *roles: Role) -> APIRouter:
    """Calls that these roles and admins may make. `/docs` groups them by the tag."""
    return APIRouter(tags=[tag], dependencies=[Depends(Allow(*roles))], responses=DOCUMENTED)


async def _backend(request: Request) -> Backend:
    return request.app.state.backend


Use = Annotated[Backend, Depends(_backend)]
