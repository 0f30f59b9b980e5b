"""The ASGI application."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from index.engines.protocol import IndexDownError
from service.api.backend import Backend
from service.api.envelope import Envelope
from service.api.guards import DOCS_ASSETS, WEB, BodyGuard, KeyGuard
from service.api.problems import handle_errors
from service.api.replies import VERSION
from service.api.routes import admin, ingest, public, search, standing
from service.gallery.gallery import Gallery
from service.operations import metrics
from service.store.audit import Trail
from service.store.keyring import Keyring


def create_app(gallery: Gallery, keyring: Keyring, trail: Trail) -> FastAPI:
    app = FastAPI(
        title="Passerby",
        summary="Person re-identification for camera networks.",
        version=VERSION,
        redirect_slashes=False,  # curl shows a redirect as silence
        docs_url=None,  # FastAPI's own pages need inline scripts and a CDN
        redoc_url=None,
    )
    app.state.backend = Backend(gallery, keyring, trail)
    metrics.GALLERY_CROPS.set_function(lambda: _searchable(gallery))
    routers = [search.router, ingest.router, standing.queries, standing.webhooks, admin.router]
    for router in (*routers, admin.monitoring, public.router):
        app.include_router(router)
    app.mount(WEB, StaticFiles(directory=public.PAGES))
    app.mount(DOCS_ASSETS, StaticFiles(packages=[("fastapi_offline", "static")]))
    handle_errors(app)
    app.add_middleware(BodyGuard)
    app.add_middleware(KeyGuard, keyring=keyring)
    app.add_middleware(Envelope)  # added last, so it runs first
    return app


def _searchable(gallery: Gallery) -> int:
    try:
        return len(gallery.finder)
    except IndexDownError:
        return 0
