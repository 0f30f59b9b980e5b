"""Starting the service: claim the folder and the port, warm the model, load the index, listen."""

import gc
import logging
import resource
import signal
import socket
import sys
from contextlib import ExitStack
from datetime import timedelta

import uvicorn

from index.scoring.verdict import SMALLEST_CROWD
from service.api.app import create_app
from service.api.backend import Backend
from service.api.connections import GuardedProtocol
from service.app import open_service
from service.client.local_servers import LocalServer, announced
from service.domain.access import LOCAL, OWNER
from service.domain.errors import ServiceError
from service.operations.data_folder import DataFolder
from service.settings import ServerSettings

log = logging.getLogger(__name__)

GRACE_SECONDS = 30
SWITCH_SECONDS = 0.0005  # after each batch, the network's core stands idle until it gets the GIL
WILDCARDS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(settings: ServerSettings) -> None:
    # uvicorn finishes the work in flight and raises the signal again; unwind instead of dying.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    sys.setswitchinterval(SWITCH_SECONDS)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]  # each waiting client takes one
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    folder = DataFolder(settings.data_dir)
    with ExitStack() as stack:
        advice = "Stop it, or give this one its own --data-dir."
        stack.enter_context(folder.claimed(advice, by_replica=bool(settings.postgres)))
        listener = stack.enter_context(_listen(settings.host, settings.port))
        key = settings.api_key.get_secret_value() if settings.api_key else folder.api_key()
        local = LocalServer(_url(listener), str(folder.path.resolve()), settings.postgres)
        backend = stack.enter_context(open_service(settings, {OWNER: key, LOCAL: local.key}))
        gc.freeze()  # or each full collection walks all that was imported
        _describe(backend, settings, folder)
        config = uvicorn.Config(
            create_app(backend),
            log_config=None,
            access_log=False,  # `Envelope` writes one
            http=GuardedProtocol,
            loop="uvloop",
            ws="none",
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        stack.enter_context(announced(local))
        log.info("Listening on %s (the page is there, and API docs at /docs)", local.url)
        uvicorn.Server(config).run([listener])


def _describe(backend: Backend, settings: ServerSettings, folder: DataFolder) -> None:
    log.info("Gallery of %s crops in %s", f"{backend.cameras.total():,}", backend.database.name)
    if settings.postgres and folder.database.exists():
        log.warning("%s is not used, as PASSERBY_DATABASE_URL is set", folder.database)
    if not backend.models.current.manifest.calibration:
        log.info("This model gives verdicts once the gallery holds %d people", SMALLEST_CROWD)
    if age := backend.retention.age:
        log.info("Crops are deleted after %g days", age / timedelta(days=1))
    log.info("API key in %s", "PASSERBY_API_KEY" if settings.api_key else folder.key_file)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ServiceError(
            f"can't listen on {host} port {port}: {error.strerror}. Give another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = WILDCARDS.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
