"""Which of the gallery's labelled crops a metric learns from."""

import random
from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from index.adaptation.metric_learning import MIN_PEOPLE
from service.domain.errors import RefusalError

MAX_CROPS = 6000
MAX_PEOPLE = 1500
MAX_CROPS_EACH = 24


class Pick(NamedTuple):
    person: int
    view: int


def pick_labelled(rows: Sequence[Any]) -> dict[int, Pick]:
    """By key, a sample that takes each person's views in turn. Letter case makes no new person.

    A view is a camera; failing that a track; failing that the crop alone.
    """
    everyone: dict[str, dict[object, list[int]]] = {}
    for key, label, camera, track in rows:
        view = camera if camera is not None else ("track", track) if track is not None else key
        everyone.setdefault(label.casefold(), {}).setdefault(view, []).append(key)
    usable = [views for _, views in sorted(everyone.items()) if len(views) > 1]
    if len(usable) < MIN_PEOPLE:
        raise RefusalError(
            f"adapting needs {MIN_PEOPLE} people who are each labelled on two cameras or more. "
            f"The gallery has {len(usable)}, and {len(everyone) - len(usable)} on one camera only: "
            f"label {MIN_PEOPLE - len(usable)} more."
        )
    rng, picks = random.Random(0), dict[int, Pick]()
    usable = rng.sample(usable, min(len(usable), MAX_PEOPLE))
    for person, views in enumerate(usable):
        columns = [
            [(key, Pick(person, view)) for key in rng.sample(keys, len(keys))]
            for view, keys in enumerate(views.values())
        ]
        in_turn = filter(None, chain(*zip_longest(*rng.sample(columns, len(columns)))))
        picks |= dict(islice(in_turn, min(MAX_CROPS_EACH, MAX_CROPS // len(usable))))
    return picks
