"""What the routes work with."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request

from model.runtime.cores import usable_cores
from service.api.guards import Allow
from service.api.lanes import Carpool, Queue
from service.api.problems import DOCUMENTED
from service.domain import limits
from service.domain.access import Caller, Role
from service.gallery.gallery import Gallery
from service.store.audit import Action, Trail
from service.store.keyring import Keyring


class Backend:
    def __init__(self, gallery: Gallery, keyring: Keyring, trail: Trail) -> None:
        self.gallery, self.keyring, self.trail = gallery, keyring, trail
        self.crops = Queue("crops", limits.WAITING_CROPS_A_CORE * max(usable_cores(), 2))
        self.queries = Queue("queries", limits.WAITING_QUERIES)
        self.small_adds = Carpool(self.crops, gallery.add)

    def note(self, request: Request, action: Action, **details: Any) -> None:
        self.trail.note(caller(request), action, **details)


def caller(request: Request) -> Caller:
    return request.scope["caller"]


def router_for(*roles: Role) -> APIRouter:
    """Calls that these roles and admins may make."""
    return APIRouter(dependencies=[Depends(Allow(*roles))], responses=DOCUMENTED)


async def _backend(request: Request) -> Backend:
    return request.app.state.backend


Use = Annotated[Backend, Depends(_backend)]
