"""What needs no key: the probes and the pages, which hold no data."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse

from service.api.backend import Use
from service.api.problems import DOCUMENTED
from service.api.replies import Health

PAGES = Path(__file__).parents[2] / "web"

router = APIRouter(tags=["Status"])


@router.get("/healthz")
async def healthz() -> Health:
    """200 while the process is alive."""
    return Health(status="alive")


@router.get("/readyz", responses={503: DOCUMENTED[503]})
def readyz(use: Use) -> Health:
    """200 once the model is warm, the store answers and the index has caught up with it."""
    model, _ = use.models.searchable()
    model.sync.check_ready()
    return Health(status="ready")


@router.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(PAGES / "index.html")


@router.get("/docs", include_in_schema=False)
async def docs() -> FileResponse:
    return FileResponse(PAGES / "docs.html")
