"""The descriptors of the people whom standing queries are about."""

from collections.abc import Sequence

from index.descriptors import Descriptors
from service.domain.alerts import StandingQuery
from service.search.served import ServedModel
from service.search.views import View
from service.store.database import Database
from service.store.wanted import picture_counts, pictures_of

Described = tuple[Descriptors, list[str | None]]  # with each picture's camera


class WantedPeople:
    """Their pictures go through the network once for each model."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._described: dict[tuple[str, str, int], Described] = {}

    def describe(
        self, queries: Sequence[StandingQuery], model: ServedModel, view: View
    ) -> dict[str, Descriptors]:
        """By the query's id, one descriptor for all of its pictures."""
        counts, known = picture_counts(self._database), self._described
        described = {}
        for key in ((q.id, model.manifest.id, counts[q.id]) for q in queries if q.id in counts):
            if key in known:
                described[key] = known[key]
            elif pictures := pictures_of(self._database, key[0]):
                descriptors, _ = model.describer.describe_stored([p.data for p in pictures])
                described[key] = descriptors, [picture.camera_id for picture in pictures]
        self._described = described
        return {key[0]: view.transform.apply(*each).combined() for key, each in described.items()}
