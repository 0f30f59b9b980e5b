"""The ASGI application."""

from collections.abc import Sequence

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from service import limits
from service.api.guards import DOCS_ASSETS, BodyGuard, KeyGuard
from service.api.lanes import Carpool, Lane
from service.api.problems import handle_errors
from service.api.replies import VERSION
from service.api.routes import Backend, keyed, probes
from service.gallery.gallery import Gallery


def create_app(gallery: Gallery, keys: Sequence[str]) -> FastAPI:
    app = FastAPIOffline(
        title="Passerby",
        summary="Person re-identification for camera networks.",
        version=VERSION,
        static_url=DOCS_ASSETS,
        redirect_slashes=False,  # curl shows a redirect as silence
        redoc_url=None,  # it fetches its logo from a CDN
        swagger_ui_parameters={"validatorUrl": None},
    )
    crops, queries = Lane("crops", limits.WAITING_CROPS), Lane("queries", limits.WAITING_QUERIES)
    app.state.backend = Backend(gallery, crops, queries, Carpool(crops, gallery.add))
    app.include_router(keyed)
    app.include_router(probes)
    handle_errors(app)
    app.add_middleware(BodyGuard)
    app.add_middleware(KeyGuard, keys=keys)  # added last, so it runs first
    return app
