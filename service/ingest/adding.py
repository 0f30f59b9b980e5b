"""Adding crops: decode, skip those that are there, embed, and write."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import batched, compress

import numpy as np

from model.runtime.embedder import Outputs
from service.domain.access import Caller
from service.domain.crops import NewCrop, Outcome
from service.domain.errors import ModelChangedError, RefusalError
from service.inference.batcher import gathered
from service.inference.describer import NO_DESCRIPTOR, descriptors_of
from service.ingest.decoding import Decoded, Decoder, Upload
from service.operations import metrics
from service.operations.retention import Retention
from service.search.served import ServedModel, ServedModels
from service.store.adding import clashes
from service.store.database import Database
from service.store.editing import Editor
from service.store.group_commit import GroupCommit

DECODED_AT_ONCE = 32  # crops that go to the network while the rest of their request is decoded

Result = Outcome | RefusalError


class Ingest:
    def __init__(
        self,
        database: Database,
        models: ServedModels,
        decoder: Decoder,
        retention: Retention,
        added: Callable[[], None],
    ) -> None:
        self._database, self._models, self._decoder = database, models, decoder
        self._retention, self._added = retention, added
        self._commits = GroupCommit(database, models.written)

    def add(
        self, uploads: Sequence[Upload | RefusalError], by: Caller, update: bool = False
    ) -> list[Result]:
        """One result for each upload. Created crops are on disk and searchable on return.

        With `update`, a duplicate's label, track and metadata replace those that are stored.
        """
        try:
            results, sent = self._add(uploads, self._models.current)
        except ModelChangedError:
            self._models.follow()
            results, sent = self._add(uploads, self._models.current)
        if update:
            self._update(results, sent, by)
        if any(isinstance(r, Outcome) and r.status != "created" for r in results.values()):
            self._models.written()  # for updates, and duplicates that another server has just added
        self._added()
        return [results[place] for place in range(len(uploads))]

    def _add(
        self, uploads: Sequence[Upload | RefusalError], model: ServedModel
    ) -> tuple[dict[int, Result], dict[int, NewCrop]]:
        """By place, each upload's result, and the crop that it was decoded to."""
        results, sent, new = dict[int, Result](), dict[int, NewCrop](), dict[int, Decoded]()
        pieces: list[Future[Outputs]] = []
        decoded = enumerate(
            self._decoder.decode(uploads, model.describer, self._retention.oldest())
        )
        for chunk in map(dict, batched(decoded, DECODED_AT_ONCE, strict=False)):
            results |= {p: each for p, each in chunk.items() if isinstance(each, RefusalError)}
            ready = {p: each for p, each in chunk.items() if isinstance(each, Decoded)}
            sent |= {place: each.crop for place, each in ready.items()}
            found = clashes(self._database, [each.crop for each in ready.values()])
            results |= {place: clash for place, clash in zip(ready, found, strict=True) if clash}
            if fresh := {place: each for place, each in ready.items() if place not in results}:
                new |= fresh
                pixels = np.stack([each.pixels for each in fresh.values()])
                pieces += model.describer.batcher.submit(pixels, urgent=False)
        if new:
            described = descriptors_of(gathered(pieces), np.stack([n.pixels for n in new.values()]))
            results |= dict.fromkeys(new, RefusalError(NO_DESCRIPTOR))
            places = list(compress(new, finite := described.finite()))
            crops = [sent[place] for place in places]
            with metrics.STAGE_SECONDS.labels("store").time():
                stored = self._commits.add(model.descriptors, crops, described[finite])
            results |= zip(places, stored, strict=True)
        return results, sent

    def _update(self, results: dict[int, Result], sent: dict[int, NewCrop], by: Caller) -> None:
        resent = [(sent[p], r) for p, r in results.items() if isinstance(r, Outcome) and r.differs]
        updated = Editor(self._database).update(resent, by) if resent else ()
        for _, outcome in resent:
            if outcome.id in updated:
                outcome.status = "updated"
