"""Keeping the travel times between cameras up to date, once something has asked for them."""

import threading

import numpy as np

from index.adaptation.travel_times import TravelTimes
from service.search.index_sync import IndexSync
from service.store.change_log import ChangeLog

TRACKS = 20_000  # the newest, which the times are learned from
# Once the gallery's changes come to these shares of those tracks, the times are learned again:
STALE, TOO_STALE = 0.03, 0.25  # in the background; and before a search goes on


class Travel:
    """The times live in memory only, so they hold nothing of crops that were deleted long ago."""

    def __init__(self, sync: IndexSync, log: ChangeLog) -> None:
        self._sync, self._log = sync, log
        self._times: TravelTimes | None = None
        self._position = self._tracks = 0  # of the log and the sample, when they were learned
        self._lock = threading.Lock()

    def times(self) -> TravelTimes:
        if (times := self._times) and not self._changed_by(TOO_STALE):
            return times
        return self._learn()

    def follow(self) -> None:
        if self._times and self._changed_by(STALE):
            self._learn()

    def _changed_by(self, share: float) -> bool:
        return self._sync.view.position - self._position > share * self._tracks

    def _learn(self) -> TravelTimes:
        with self._lock:
            if self._times and not self._changed_by(STALE):  # another thread has just done it
                return self._times
            view = self._sync.view
            position, sample = view.position, self._log.newest_tracks(TRACKS)
            vectors = view.transform.vectors(sample.vectors, sample.cameras)
            judge, cameras = view.judge(), np.array(sample.cameras, str).tolist()
            times = TravelTimes.learn(
                vectors, cameras, sample.times, judge.crowd, judge.calibration
            )
            self._times, self._position, self._tracks = times, position, len(cameras)
            return times
