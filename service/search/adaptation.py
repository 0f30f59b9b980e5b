"""Fitting the search to the site's own cameras: by itself with no labels, on request with them."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from http import HTTPStatus

import numpy as np
from pydantic import BaseModel, Field

from index.adaptation.metric_learning import Labelled, adapt
from index.adaptation.site_transform import SiteTransform
from service.domain.access import Caller
from service.domain.errors import RefusalError
from service.gallery.corrector import Corrector
from service.operations.worker import Worker
from service.search.index_sync import IndexSync
from service.search.labelled import Pick, pick_labelled
from service.store.audit import Entry
from service.store.site import Site
from service.store.store import Store

log = logging.getLogger(__name__)

LOOK_AFTER = 64  # new crops, or a hundredth of the gallery if that is more
LOOK_DELAY = 2  # seconds
WORTH_REFITTING = 0.04  # a change in an offset's length


class Accuracy(BaseModel):
    rank_1: float
    mean_ap: float


class Report(BaseModel):
    time: datetime
    people: int
    crops: int
    before: Accuracy = Field(description="In percent, of held-out people, with no learned metric.")
    after: Accuracy
    noise: float = Field(description="The gain in mAP that chance could give.")
    applied: bool = Field(description="Whether the new metric went live.")


class Adaptation(BaseModel):
    progress: float | None = Field(description="From 0 to 1 while a metric is being learned.")
    metric: Report | None = Field(description="Of the learned metric that is live.")
    corrected_cameras: list[str]


def saved_lens(site: Site, corrector: Corrector | None) -> SiteTransform:
    saved = site.metric()
    return SiteTransform(site.offsets() if corrector else {}, saved[0] if saved else None)


class Adapter:
    def __init__(
        self,
        site: Site,
        store: Store,
        finder: IndexSync,
        corrector: Corrector | None,
        stripe_share: float,
    ) -> None:
        self._site, self._store, self._finder = site, store, finder
        self._corrector, self._stripe_share = corrector, stripe_share
        self._changing, self._requested = threading.Lock(), threading.Lock()
        self._progress: float | None = None
        self._unseen, self._seen, self._closed = 0, 0, False
        self._stamps: set[str] | None = None
        self._chore = Worker("cameras", self._follow_cameras, delay=LOOK_DELAY)

    def close(self) -> None:
        self._closed = True
        self._chore.close()

    def state(self) -> Adaptation:
        saved = self._site.metric()
        return Adaptation(
            progress=self._progress,
            metric=Report(**saved[1]) if saved else None,
            corrected_cameras=sorted(self._finder.view.lens.offsets),
        )

    def follow(self) -> None:
        """Take up what another replica has saved."""
        if self._changing.acquire(blocking=False):
            try:
                self._take_up()
                self._finder.drop_old_indexes(self._is_saved)
            finally:
                self._changing.release()

    def notice(self, new_crops: int) -> None:
        self._unseen += new_crops
        if self._unseen >= max(LOOK_AFTER, self._seen // 100):
            self._unseen, self._seen = 0, self._seen + self._unseen
            self._chore.wake()

    def learn(self, by: Caller) -> Report:
        """A metric that is not better beyond noise changes nothing."""
        with self._alone():
            picks = pick_labelled(self._site.labelled())
            self._correct(every_camera=True)
            crops = self._labelled(picks)
            trial = adapt(crops, self._stripe_share, self._advance)
            report = Report(
                time=datetime.now(UTC),
                people=len(set(crops.people.tolist())),
                crops=len(crops.people),
                before=Accuracy(**trial.before._asdict()),
                after=Accuracy(**trial.after._asdict()),
                noise=trial.noise,
                applied=trial.learned is not None,
            )
            if trial.learned:
                facts = report.model_dump(mode="json")
                self._site.save_metric(trial.learned, facts, Entry.of(by, "adapt", **facts))
                self._take_up()
            return report

    def undo(self, by: Caller) -> None:
        with self._alone():
            if not self._site.metric():
                raise RefusalError("no learned metric is live", HTTPStatus.NOT_FOUND)
            self._site.drop_metric(Entry.of(by, "drop_metric"))
            self._take_up()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._requested.acquire(blocking=False):
            raise RefusalError("the metric is being changed already", HTTPStatus.CONFLICT)
        try:
            self._progress = 0
            with self._changing:
                yield
        finally:
            self._progress = None
            self._requested.release()

    def _advance(self, done: float) -> None:
        self._progress = done

    def _labelled(self, picks: dict[int, Pick]) -> Labelled:
        stored = self._store.descriptors(np.array([*picks]))
        people, views = np.transpose([picks[key] for key in stored.keys.tolist()])
        corrected = SiteTransform(self._finder.view.lens.offsets).apply(
            stored.described, stored.cameras
        )
        return Labelled(corrected, people, views)

    def _follow_cameras(self) -> None:
        if not self._closed:
            with self._changing:
                self._correct(every_camera=False)

    def _correct(self, every_camera: bool) -> None:
        if not self._corrector:
            return
        self._corrector.update(every_camera)
        old, new = self._site.offsets(), self._corrector.offsets()
        moves = (new.get(name, 0) - old.get(name, 0) for name in {*new, *old})
        if any(np.linalg.norm(move) > WORTH_REFITTING for move in moves):
            self._site.save_offsets(new)
            log.info("Cameras whose mean is corrected: %d", len(new))
        self._take_up()

    def _take_up(self) -> None:
        """The live lens is always one that was saved, so replicas and restarts agree on it."""
        if (stamps := self._site.stamps()) != self._stamps:
            saved = saved_lens(self._site, self._corrector)
            if saved.digest() != self._finder.view.lens.digest():
                self._finder.refit(saved)
            self._stamps = stamps

    def _is_saved(self, lens: SiteTransform) -> bool:
        return lens.digest() == saved_lens(self._site, self._corrector).digest()
