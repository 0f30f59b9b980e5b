"""Calibrating a model's verdicts on labelled crops of people whom it has not trained on."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from index.adaptation.whitening import whiten
from index.descriptors import Floats
from index.looks import Looks, usual_distances
from index.scoring.verdict import FALSE_RATES, SMALLEST_CROWD, Calibration, Judge

MIN_PEOPLE = 20
PEOPLE_FOR_LIMITS = 2 * SMALLEST_CROWD  # Fewer can't show a false rate of 5%.
AIM = 0.8  # of each false rate, which leaves room for another site to differ
SPLITS = 3  # of the people into two halves, each of which is absent in turn


def calibrate(vectors: Floats, people: NDArray[Any], cameras: NDArray[np.str_]) -> Calibration:
    distances = np.where(people[:, None] == people, np.nan, 1 - vectors @ vectors.T)
    calibration, names = Calibration(*usual_distances(distances)), np.unique(people)
    if len(names) < PEOPLE_FOR_LIMITS:
        return calibration
    rng, lowest = np.random.default_rng(0), []
    for half in (h for _ in range(SPLITS) for h in np.array_split(rng.permutation(names), 2)):
        stored = np.isin(people, half)
        raw, seen = vectors[stored], cameras[stored].tolist()
        looks = Looks.of(raw, raw, seen, calibration.stranger).rows()
        served = whiten(looks).vectors(vectors, cameras.tolist())
        gallery = served[stored]
        judge = Judge(Looks.of(raw, gallery, seen, calibration.stranger).crowd(), calibration)
        lowest += [judge.ratios(absent, gallery).min() for absent in served[~stored]]
    limits = {name: float(np.quantile(lowest, AIM * rate)) for name, rate in FALSE_RATES.items()}
    return replace(calibration, limits=limits)
