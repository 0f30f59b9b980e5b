"""What a model answered for the example pictures when its accuracy was measured.

The data sets can't be in the repository. But a model that still gives those answers, through the
whole service, still has the recorded accuracy, and that can be tested anywhere.
"""

from pathlib import Path
from typing import NamedTuple, Self

import httpx
import numpy as np

from benchmarks.recording import RESULTS
from index.descriptors import Floats

EXAMPLES = Path(__file__).parents[1] / "examples"
# int8 rounds otherwise from one CPU to another, which these allow for.
LEAST_COSINE = 0.99
SCORE_TOLERANCE = 0.03


class Answers(NamedTuple):
    model: str
    vectors: Floats  # (pictures, size)
    scores: Floats  # of the first picture against each other one, which the stripes take part in

    @classmethod
    def of(cls, http: httpx.Client) -> Self:
        """Ask a server whose gallery is empty."""
        paths = [EXAMPLES / "query.jpg", *sorted(EXAMPLES.glob("gallery/*.jpg"))]
        first, *others = files = [("image", path.read_bytes()) for path in paths]
        embedded = http.post("/embed", files=files).json()
        scores = [http.post("/verify", files=[first, each]).json()["score"] for each in others]
        vectors = np.array(embedded["vectors"], np.float32)
        return cls(embedded["model"], vectors, np.array(scores, np.float32))

    @classmethod
    def recorded(cls, name: str) -> Self:
        with np.load(_file(name)) as saved:
            return cls(str(saved["model"]), saved["vectors"], saved["scores"])

    def record(self, name: str) -> None:
        np.savez(_file(name), model=self.model, vectors=self.vectors, scores=self.scores)

    def differences(self, other: Self) -> list[str]:
        """Name the parts that differ by more than rounding."""
        agreements = {
            "model": self.model == other.model,
            "vectors": self.vectors.shape == other.vectors.shape
            and np.vecdot(self.vectors, other.vectors).min() >= LEAST_COSINE,
            "scores": np.allclose(self.scores, other.scores, rtol=0, atol=SCORE_TOLERANCE),
        }
        return [part for part, agrees in agreements.items() if not agrees]


def _file(name: str) -> Path:
    return RESULTS / f"answers-{name}.npz"
