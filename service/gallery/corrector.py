"""Keeping up each camera's mean, from a sample of its crops."""

from index.adaptation import camera_means
from index.descriptors import Floats
from service.store.site import Estimate, Site
from service.store.store import Store

GROWTH = 1.5  # of a camera's crops, after which its mean is estimated again


class Corrector:
    def __init__(self, site: Site, store: Store) -> None:
        self._site, self._store = site, store

    def offsets(self) -> dict[str, Floats]:
        return camera_means.offsets({name: e.mean for name, e in self._site.cameras().items()})

    def update(self, every_camera: bool) -> None:
        counts, saved = self._store.counts_by_camera(), self._site.cameras()
        known = {name: each for name, each in saved.items() if name in counts and not every_camera}
        due = [
            name
            for name, count in counts.items()
            if name is not None
            and count >= (GROWTH * known[name].crops if name in known else camera_means.MIN_VARIETY)
        ]
        if due:
            stranger = camera_means.typical_distance(self._sample(None))
            for name in due:
                mean = camera_means.camera_mean(self._sample(name), stranger)
                known[name] = Estimate(counts[name], mean)
        if due or known.keys() != saved.keys():
            self._site.save_cameras(known)

    def _sample(self, camera: str | None) -> Floats:
        return self._store.descriptors(
            self._site.sample(camera, camera_means.SAMPLE)
        ).described.vectors
