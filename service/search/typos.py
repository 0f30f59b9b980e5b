"""Catching a mistyped camera, which would silently narrow or widen a search or a deletion."""

import re

from index.engines.protocol import Filter
from model.names import name_key
from service.domain.errors import RefusalError
from service.store.cameras import Cameras


def check_camera(field: str, name: str, cameras: Cameras) -> None:
    _check({field: frozenset({name})}, cameras)


def check_cameras(where: Filter, cameras: Cameras, camera_id: str | None = None) -> None:
    """A camera with no crops yet is fine. One in another letter case, or a list of them, is not."""
    asked = {"camera": where.cameras, "exclude_camera": where.excluded_cameras}
    asked["camera_id"] = frozenset([camera_id] if camera_id else [])
    if any(asked.values()):
        _check(asked, cameras)


def _check(asked: dict[str, frozenset[str]], cameras: Cameras) -> None:
    names = cameras.counts().keys()
    unknown = [(field, name) for field, given in asked.items() for name in given - names]
    known = {name_key(name): name for name in names} if unknown else {}
    for field, name in unknown:
        readings = map(name_key, [name, *(part.strip("[]\"' ") for part in re.split("[,;]", name))])
        if meant := {known[reading] for reading in readings if reading in known}:
            raise RefusalError(
                f"{field}: no camera is called {name!r}, but the gallery has "
                f"{' and '.join(map(repr, sorted(meant)))}. Names must match exactly; "
                "for several cameras, repeat the field."
            )
