"""The ASGI application."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from sqlalchemy.exc import SQLAlchemyError

from service.api.backend import Backend
from service.api.envelope import Envelope
from service.api.guards import DOCS_ASSETS, WEB, BodyGuard, KeyGuard
from service.api.problems import handle_errors
from service.api.replies import VERSION
from service.api.routes import (
    adaptation,
    administration,
    alerts,
    cameras,
    cases,
    gallery,
    public,
    search,
)
from service.operations import metrics

ROUTERS = (
    search.router,
    gallery.adding,
    gallery.reading,
    gallery.correcting,
    cases.router,
    cases.deleting,
    alerts.router,
    alerts.webhooks,
    cameras.reading,
    cameras.setting,
    adaptation.labelling,
    adaptation.router,
    administration.router,
    administration.status,
    administration.monitoring,
    public.router,
)


def routed_app() -> FastAPI:
    """The calls with nothing behind them, which is enough to describe them."""
    app = FastAPI(
        title="Passerby",
        summary="Person re-identification for camera networks.",
        version=VERSION,
        redirect_slashes=False,  # curl shows a redirect as silence
        docs_url=None,  # FastAPI's own pages need inline scripts and a CDN
        redoc_url=None,
    )
    for router in ROUTERS:
        app.include_router(router)
    return app


def create_app(backend: Backend) -> FastAPI:
    app = routed_app()
    app.state.backend = backend
    metrics.GALLERY_CROPS.set_function(lambda: _stored(backend))
    app.mount(WEB, StaticFiles(directory=public.PAGES))
    app.mount(DOCS_ASSETS, StaticFiles(packages=[("fastapi_offline", "static")]))
    handle_errors(app)
    app.add_middleware(BodyGuard)
    app.add_middleware(KeyGuard, keyring=backend.keyring)
    app.add_middleware(Envelope)  # added last, so it runs first
    return app


def _stored(backend: Backend) -> float:
    try:
        return backend.cameras.total()
    except SQLAlchemyError:
        return float("nan")
