"""Which people are kept out of training, and how those who were in it are known again."""

import hashlib

from PIL import Image

from model.datasets.samples import Sample, by_person
from model.runtime.pictures import read_crop

MIN_HELD_OUT = 5  # with fewer people, a validation figure is noise
MAX_HELD_OUT = 100
FINGERPRINTS_EACH = 3
FINGERPRINT_LENGTH = 12


def hold_out(samples: list[Sample], share: float) -> tuple[list[Sample], list[Sample]]:
    """Split by person into training and validation. Every seed gets the same split."""
    people = sorted({s.person for s in samples}, key=lambda p: hashlib.sha256(p.encode()).digest())
    count = min(round(share * len(people)), MAX_HELD_OUT)
    held = set(people[:count] if count >= MIN_HELD_OUT else [])
    return [s for s in samples if s.person not in held], [s for s in samples if s.person in held]


def digest_of(samples: list[Sample]) -> str:
    labels = "\n".join(f"{s.path.name}\t{s.person}\t{s.camera}" for s in samples)
    return hashlib.sha256(labels.encode(errors="replace")).hexdigest()[:16]


def fingerprints_of(training: list[Sample]) -> list[str]:
    """Short digests of a few crops of each person, which outlast renaming and tidying.

    Each crop has one of its file, and one of its pixels, by which a gallery knows it.
    """
    found = []
    for crops in by_person(training).values():
        for sample in spread(crops, FINGERPRINTS_EACH):
            found.append(fingerprint(sample.path.read_bytes()))
            found.append(pixel_digest(read_crop(sample.path)).hex()[:FINGERPRINT_LENGTH])
    return sorted(found)


def trained_people(samples: list[Sample], fingerprints: list[str]) -> set[str]:
    known = set(fingerprints)
    return {s.person for s in samples if known and fingerprint(s.path.read_bytes()) in known}


def spread(samples: list[Sample], most: int) -> list[Sample]:
    return samples[:: -(-len(samples) // most)]


def fingerprint(file: bytes) -> str:
    return hashlib.sha256(file).hexdigest()[:FINGERPRINT_LENGTH]


def pixel_digest(crop: Image.Image) -> bytes:
    return hashlib.sha256(b"%d %d " % crop.size + crop.tobytes()).digest()
