"""Searching by the colours of clothes, with a picture or with none."""

from collections.abc import Mapping

import numpy as np

from index.descriptors import Floats, Mask, unit
from index.scoring.clothing import LEAST_CHANCE, SYNONYMS, Colours
from index.scoring.search import Candidates, Ranking, Wanted, first_of_groups
from model.runtime.model_file import Manifest
from service.domain.errors import RefusalError
from service.search.views import View

SHORTLIST = 1000  # crops, or three for each that is asked for


def offered_colours(manifest: Manifest) -> dict[str, list[str]]:
    return {part: saved["offered"] for part, saved in manifest.colours.items()}


class Outfit:
    """The colours that a query asks for, by the part of the body."""

    def __init__(self, asked: Mapping[str, str], manifest: Manifest) -> None:
        self._colours: list[tuple[Colours, str]] = []
        for part, colour in asked.items():
            if not (offered := offered_colours(manifest).get(part)):
                raise RefusalError(
                    f"{part}: the model {manifest.name} knows no colours of clothes; "
                    "`passerby learn-colours` teaches it some"
                )
            if (colour := SYNONYMS.get(colour, colour)) not in offered:
                raise RefusalError(f"{part}: the colours that work are {', '.join(offered)}")
            self._colours.append((Colours.of(manifest.colours[part]), colour))

    def worn_by(self, crops: Candidates) -> Mask:
        return np.asarray((self._chances(crops) >= LEAST_CHANCE).all(axis=0))

    def search(self, view: View, wanted: Wanted) -> Ranking:
        """A score is the chance that the crop has every colour. There is no verdict."""
        direction = sum(unit(colours.direction(name)) for colours, name in self._colours)
        direction = unit(view.transform.direction(np.asarray(direction, np.float32)))
        keys = view.index.nearest(direction, max(SHORTLIST, 3 * wanted.top_k), wanted.where)
        if wanted.group_by:
            leaders = view.index.leaders(direction, 3 * wanted.top_k, wanted.where, wanted.group_by)
            keys = np.union1d(keys, leaders)
        crops = view.fetch(keys)
        scores = self._chances(crops).prod(axis=0)
        order = np.argsort(-scores, kind="stable")
        order = order[(wanted.keep or self.worn_by)(crops)[order]]
        order = first_of_groups(order, crops, wanted.group_by)[: wanted.top_k]
        return Ranking(crops.keys[order], scores[order], None)

    def _chances(self, crops: Candidates) -> Floats:
        return np.stack([colours.chances(crops.raw, name) for colours, name in self._colours])
