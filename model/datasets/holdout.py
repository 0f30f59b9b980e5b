"""Which people are kept out of training, and how a training set is known again."""

import hashlib

from model.datasets.samples import Sample

MIN_HELD_OUT = 5  # with fewer people, a validation figure is noise
MAX_HELD_OUT = 100


def hold_out(samples: list[Sample], share: float) -> tuple[list[Sample], list[Sample]]:
    """Split by person into training and validation. Every seed gets the same split."""
    people = sorted({s.person for s in samples}, key=lambda p: hashlib.sha256(p.encode()).digest())
    count = min(round(share * len(people)), MAX_HELD_OUT)
    held = set(people[:count] if count >= MIN_HELD_OUT else [])
    return [s for s in samples if s.person not in held], [s for s in samples if s.person in held]


def digest_of(samples: list[Sample]) -> str:
    labels = "\n".join(f"{s.path.name}\t{s.person}\t{s.camera}" for s in samples)
    return hashlib.sha256(labels.encode(errors="replace")).hexdigest()[:16]
