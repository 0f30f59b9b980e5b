"""Fitting the search to the site's own cameras: by itself with no labels, on request with them."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from index.adaptation.metric_learning import Figures, Labelled, adapt
from index.adaptation.site_transform import SiteTransform
from index.adaptation.whitening import whiten
from index.looks import LOTS
from index.scoring.verdict import Calibration
from model.runtime.model_file import Manifest
from service.domain.access import SERVER, Caller
from service.domain.adaptation import Accuracy, Adaptation, Report, VerdictRates
from service.domain.audit import Entry
from service.domain.errors import AbsentError, AlreadyLearningError, RefusalError
from service.search.index_sync import IndexSync
from service.search.labelled import pick_labelled, trained_on
from service.store.cameras import Cameras
from service.store.crops import Crops
from service.store.database import Database
from service.store.descriptors import DescriptorStore
from service.store.site import Learned, Site

log = logging.getLogger(__name__)

# The whitening is fitted again once this share of the looks is new. Each fit fills a new index,
# so a gallery that has outgrown the sample, and whose whitening has settled, waits for more.
NEW_SHARE, NEW_SHARE_WHEN_LARGE = 0.15, 0.5
LEAST_LIVING = 0.5  # It is also fitted again once fewer than this share of its crops are left.


def saved_transform(site: Site, whitens: bool) -> SiteTransform:
    """A learned metric has the whitening that it was learned on built into it."""
    whitening, metric = site.load("whitening") if whitens else None, site.load("metric")
    base = whitening.transform if whitening else SiteTransform()
    return replace(metric.transform, offsets=base.offsets) if metric else base


class SiteAdaptation:
    def __init__(self, database: Database, manifest: Manifest, sync: IndexSync, whitens: bool):
        self._manifest, self._sync, self._whitens = manifest, sync, whitens
        self._site, self._store = Site(database, manifest.id), DescriptorStore(database, manifest)
        self._crops, self._cameras, self._shared = (
            Crops(database),
            Cameras(database),
            database.shared,
        )
        self._changing, self._requested = threading.RLock(), threading.Lock()
        self._progress: float | None = None
        self._stamps: dict[str, str] | None = None
        self._position = self._removals = -1  # of the view, when it was last looked at

    def state(self) -> Adaptation:
        metric = self._site.load("metric")
        return Adaptation(
            progress=self._progress,
            metric=Report.model_validate(metric.report) if metric else None,
            corrected_cameras=sorted(self._sync.view.transform.offsets),
        )

    def saved(self) -> SiteTransform:
        return saved_transform(self._site, self._whitens)

    def follow(self) -> None:
        """Keep up with new crops, with deletions, and with what other replicas have saved."""
        with self._changing:
            view = self._sync.view
            position, removals = view.position, view.removals
            if removals != self._removals:
                self._forget_deleted()
            if position != self._position:
                self._whiten()
            if position != self._position or self._shared:
                self._take_up()
            self._position, self._removals = position, removals if view is self._sync.view else -1

    def take_over(self) -> None:
        """Before a new model serves: whiten, and learn a metric if the old model had one."""
        self.follow()
        if self._site.another_model_has_a_metric() and not self._site.load("metric"):
            with suppress(RefusalError):
                self.learn(Caller(SERVER))
            if not self._site.load("metric"):
                log.warning("The labels give the new model no better metric, so it has none")
                self._site.note(Entry.of(Caller(SERVER), "drop_metric", cause="the model changed"))

    def learn(self, by: Caller) -> Report:
        """A metric that is not better beyond noise changes nothing."""
        with self._alone():
            self.follow()
            rows = self._crops.labelled()
            seen = trained_on(self._crops, rows, self._manifest.fingerprints)
            picks = pick_labelled(rows, seen)
            whitening = self._site.load("whitening") if self._whitens else None
            base = whitening.transform if whitening else SiteTransform()
            stored = self._store.fetch(np.array([*picks]))
            people, views = np.transpose([picks[key] for key in stored.keys.tolist()])
            described = base.apply(stored.described, stored.cameras)
            crops = Labelled(described, stored.described.vectors, people, views, bool(base.metric))
            calibration = Calibration.of(self._manifest.calibration)
            trial = adapt(crops, self._manifest.stripe_share, calibration, self._advance)
            report = Report(
                time=datetime.now(UTC),
                people=len(set(people.tolist())),
                crops=len(people),
                trained_on=len(seen),
                before=_accuracy(trial.before),
                after=_accuracy(trial.after),
                noise=trial.noise,
                applied=trial.metric is not None,
            )
            if trial.metric:
                metric = base.metric.then(trial.metric) if base.metric else trial.metric
                sources = [stored.keys, *(whitening.sources if whitening else ())]
                facts = report.model_dump(mode="json")
                learned = Learned(SiteTransform({}, metric, trial.stripe_share), sources, facts)
                self._site.save("metric", learned, Entry.of(by, "adapt", **facts))
                self._take_up()
            return report

    def undo(self, by: Caller) -> None:
        with self._alone():
            if not self._site.load("metric"):
                raise AbsentError("no learned metric is live")
            self._site.save("metric", None, Entry.of(by, "drop_metric"))
            self._take_up()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._requested.acquire(blocking=False):
            raise AlreadyLearningError
        try:
            self._progress = 0
            with self._changing:
                yield
        finally:
            self._progress = None
            self._requested.release()

    def _advance(self, done: float) -> None:
        self._progress = done

    def _forget_deleted(self) -> None:
        if whitening := self._site.load("whitening"):
            (keys,) = whitening.sources
            if self._crops.count_living(keys.tolist()) < LEAST_LIVING * len(keys):
                self._site.save("whitening", None)
        if metric := self._site.load("metric"):
            living = [self._crops.count_living(keys.tolist()) for keys in metric.sources]
            if not all(living or [self._crops.labelled()]):  # an old metric doesn't name its crops
                log.warning("The learned metric is dropped, as the crops it came from are deleted")
                entry = Entry.of(Caller(SERVER), "drop_metric", cause="its crops were deleted")
                self._site.save("metric", None, entry)
        if self._sync.view.looks.outdrawn(self._cameras.total()):
            self._sync.refit()

    def _whiten(self) -> None:
        looks = self._sync.view.looks
        rows = looks.rows()
        if not (self._whitens and len(rows)):
            return
        if saved := self._site.load("whitening"):
            due = NEW_SHARE if looks.lot_limit == LOTS else NEW_SHARE_WHEN_LARGE
            if np.mean(rows.keys > saved.sources[0].max()) < due:
                return
        if (transform := whiten(rows)).metric:
            self._site.save("whitening", Learned(transform, [rows.keys]))
            log.info("The search is fitted to %d cameras", len(transform.offsets))

    def _take_up(self) -> None:
        """The live transform is always one that was saved, so replicas and restarts agree on it."""
        if (stamps := self._site.stamps()) != self._stamps:
            if (saved := self.saved()).digest() != self._sync.view.transform.digest():
                self._sync.refit(saved)
            self._stamps = stamps


def _accuracy(figures: Figures) -> Accuracy:
    verdicts = {name: VerdictRates(**rates._asdict()) for name, rates in figures.verdicts.items()}
    return Accuracy(rank_1=figures.rank_1, mean_ap=figures.mean_ap, verdicts=verdicts)
