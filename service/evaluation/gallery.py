"""A gallery that is held in memory, and searched with the code that serves `/query`."""

from collections.abc import Sequence

import numpy as np

from index.adaptation.site_transform import SiteTransform
from index.adaptation.whitening import whiten
from index.descriptors import Descriptors, Keys
from index.engines.protocol import Entries, LocalIndex
from index.looks import Looks
from index.scoring.search import Candidates, Searcher
from index.scoring.verdict import Calibration, Judge
from model.runtime.model_file import Manifest


class MemoryGallery:
    """Each crop's key is its row, and each is a track of its own."""

    def __init__(
        self,
        index: LocalIndex,
        manifest: Manifest,
        described: Descriptors,
        cameras: Sequence[str | None],
        transform: SiteTransform | None = None,
        times: Keys | None = None,
    ) -> None:
        """With no `transform`, it adapts to the cameras as a server does by itself."""
        self._calibration = Calibration.of(manifest.calibration)
        self._raw, self._cameras, self._rows = described, cameras, np.arange(len(described))
        self._times = 0 * self._rows if times is None else times
        if transform is None:
            transform = whiten(self._looks(described).rows())
        self.transform, self.described = transform, transform.apply(described, cameras)
        self.looks = self._looks(self.described)
        self._index = index.empty()
        self._index.add(self._entries(self.described))
        share = manifest.stripe_share if transform.stripe_share is None else transform.stripe_share
        self.searcher = Searcher(self._index, self._fetch, share, self.judge)

    def _entries(self, described: Descriptors) -> Entries:
        return Entries(self._rows, described.vectors, self._cameras, self._times, self._rows)

    def _looks(self, described: Descriptors) -> Looks:
        stranger = self._calibration.stranger if self._calibration else None
        return Looks.of(self._raw.vectors, described.vectors, self._cameras, stranger)

    def _fetch(self, keys: Keys) -> Candidates:
        cameras = [self._cameras[key] for key in keys.tolist()]
        return Candidates(
            keys, self.described[keys], cameras, self._times[keys], keys, self._raw.vectors[keys]
        )

    def judge(self) -> Judge:
        return Judge(self.looks.crowd(), self._calibration)
