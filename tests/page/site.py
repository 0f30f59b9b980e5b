"""A server in a thread, with the example's morning of drawn people in its gallery."""

import socket
import threading
from contextlib import contextmanager
from datetime import timedelta
from types import SimpleNamespace

import httpx
import uvicorn

from examples.draw import OUTFITS, Outfit, pedestrian
from examples.walkers import MORNING, sightings
from tests.calls import add
from tests.pictures import encoded
from tests.services import in_process

KEY = "key"  # the admin's, as `in_process` sets it
LOOKALIKES = 20


def lookalike(step):
    """Less like the red person at each step, so that some are `possible` whatever the limits."""
    shift = 28 + 2 * step
    return Outfit(*((red, green, blue + shift) for red, green, blue in OUTFITS["red"][:2]))


def add_morning(http):
    pictures, items = zip(*sightings(), strict=True)
    add(http, *pictures, items=[item | {"id": f"c{n}"} for n, item in enumerate(items)])


def add_lookalikes(http):
    """Later in the day, on a camera of their own."""
    pictures = [encoded(pedestrian(lookalike(step), 0)) for step in range(LOOKALIKES)]
    times = [MORNING + timedelta(hours=5, minutes=step) for step in range(LOOKALIKES)]
    add(http, *pictures, camera_id="shop", items=[{"timestamp": t.isoformat()} for t in times])


@contextmanager
def served(embedder, folder, **options):
    with (
        in_process(embedder, folder, **options) as service,
        socket.create_server(("127.0.0.1", 0)) as listener,
    ):
        config = uvicorn.Config(service.app, log_config=None, lifespan="off", ws="none")
        server, url = uvicorn.Server(config), f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            headers = {"Authorization": f"Bearer {KEY}"}
            with httpx.Client(
                base_url=url, headers=headers, timeout=60, trust_env=False, verify=False
            ) as http:
                yield SimpleNamespace(url=url, http=http, backend=service.backend)
        finally:
            server.should_exit = server.force_exit = True
            thread.join()
