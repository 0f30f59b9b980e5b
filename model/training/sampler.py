"""P×K batches: P people of one data set, K crops of each."""

import numpy as np
from numpy.typing import NDArray

LOOKALIKES = 8
SEAMS = 0.15  # of real people's crops are spliced too, or a seam would give the made-up ones away


class Sampler:
    """Keeps no state between batches, so a resumed run draws what the first would have."""

    def __init__(
        self,
        people: NDArray[np.int64],
        cameras: NDArray[np.int64],
        p: int,
        k: int,
        first_row: int = 0,
    ) -> None:
        """The set's crops fill a run's rows from `first_row`. Its people's numbers have no gaps."""
        self.rows = slice(first_row, first_row + len(people))
        self.people = slice(int(people.min()), int(people.max()) + 1)
        counts = np.bincount(people - self.people.start)
        self.rows_of = np.split(np.argsort(people, kind="stable"), counts.cumsum()[:-1])
        self.chances = counts / counts.sum()
        self.cameras = cameras
        self.p, self.k = min(p, len(counts)), k

    def batch(
        self, rng: np.random.Generator, centres: NDArray[np.float32] | None = None, spliced: int = 0
    ) -> NDArray[np.int64]:
        """(2, P·K): the rows of the crops' upper halves, and those of their lower halves.

        The last `spliced` people, and at most a third, are each made of two of the others.
        """
        spliced = min(spliced, self.p // 3)
        centres = None if centres is None else centres[self.people]
        people = self._choose(self.p - spliced, rng, centres)
        real = np.stack([self._crops_of(person, rng) for person in people])
        if not spliced:
            return np.stack([real.ravel(), real.ravel()])
        legs = np.where(rng.random(real.shape) < SEAMS, np.roll(real, 1, axis=1), real)
        chosen = rng.permutation(people)[: 2 * spliced].tolist()
        donors = [self._crops_of(person, rng) for person in chosen]
        return np.stack([np.append(real, donors[:spliced]), np.append(legs, donors[spliced:])])

    def _choose(
        self, total: int, rng: np.random.Generator, centres: NDArray[np.float32] | None
    ) -> list[int]:
        """Given a unit vector for each person, half of those chosen resemble the others.

        Random people soon stop making hard triplets; look-alikes keep that loss teaching.
        """
        count = total if centres is None else (total + 1) // 2
        people = rng.choice(len(self.chances), count, replace=False, p=self.chances).tolist()
        if centres is not None:
            for person in people[: total - count]:
                nearest = np.argsort(-(centres * centres[person]).sum(axis=1))
                people.append(int(rng.choice(nearest[~np.isin(nearest, people)][:LOOKALIKES])))
        return people

    def _crops_of(self, person: int, rng: np.random.Generator) -> NDArray[np.int64]:
        """K rows, taken from the person's cameras in turn, repeated if there are too few."""
        rows = rng.permutation(self.rows_of[person])
        cameras = self.cameras[rows]
        turn = np.empty_like(rows)
        for camera in np.unique(cameras):
            turn[cameras == camera] = np.arange(np.sum(cameras == camera))
        return self.rows.start + np.resize(rows[np.argsort(turn, kind="stable")], self.k)
