"""Catching a mistyped filter, which would silently narrow or widen a search or a deletion."""

import re

from index.engines.protocol import Filter
from service.domain.errors import RefusalError
from service.store.selection import Selection
from service.store.store import Store


def check_cameras(where: Filter, store: Store, camera_id: str | None = None) -> None:
    """A camera with no crops yet is fine. One in another letter case, or a list of them, is not."""
    asked = {"camera": where.cameras, "exclude_camera": where.excluded_cameras}
    asked["camera_id"] = frozenset([camera_id] if camera_id else [])
    unknown = [
        (field, n) for field, names in asked.items() for n in names if not store.has_camera(n)
    ]
    if not unknown:
        return
    known = {name.casefold(): name for name in store.counts_by_camera() if name}
    for field, name in unknown:
        readings = [name, *(part.strip("[]\"' ") for part in re.split("[,;]", name))]
        if meant := {known[r.casefold()] for r in readings if r.casefold() in known}:
            raise RefusalError(
                f"{field}: no camera is called {name!r}, but the gallery has "
                f"{' and '.join(map(repr, sorted(meant)))}. Names must match exactly; "
                "for several cameras, repeat the field."
            )


def check_selection(selection: Selection, store: Store) -> None:
    """Also a label that only its letter case keeps from matching."""
    check_cameras(selection.where, store)
    if (label := selection.label) and not store.count(Selection(label=label)):
        meant = sorted(known for known in store.labels() if known.casefold() == label.casefold())
        if meant:
            raise RefusalError(
                f"label: no crop is labelled {label!r}, but the gallery has "
                f"{' and '.join(map(repr, meant))}. Labels must match exactly."
            )


def check_deletion(selection: Selection, store: Store) -> None:
    """Also a camera to be spared that has no crops, as the one meant would lose its own."""
    check_selection(selection, store)
    for name in selection.where.excluded_cameras:
        if not store.has_camera(name):
            raise RefusalError(f"exclude_camera: no camera is called {name!r}")
