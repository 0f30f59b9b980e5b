"""Teaching a model the colours of clothes, from crops whose colours are listed."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from index.scoring.clothing import FOLDS, PARTS, SYNONYMS, Colours
from model.datasets.samples import Sample
from model.datasets.sheets import PATH, PERSON, listed_file, read_sheet
from model.names import name_key
from model.runtime.embedder import Embedder
from model.runtime.model_file import Manifest
from service.domain.errors import ServiceError
from service.evaluation.ranking import Advance, describe, labels_of

HEADINGS = {"path": PATH, "person": PERSON, "upper": {"upper", "top"}, "lower": {"lower", "bottom"}}


def read_colours(table: Path) -> tuple[list[Sample], dict[str, list[str]]]:
    """The crops, and by part of the body each one's colour, which is empty if it isn't known."""
    sheet = read_sheet(table, HEADINGS, list(HEADINGS))
    for line, fault in sheet.faults.items():
        raise ServiceError(f"{table}, line {line}: {fault}")
    rows = sheet.rows.values()
    samples = [Sample(listed_file(table, r["path"]), name_key(r["person"]), None) for r in rows]
    if len({sample.person for sample in samples}) < 4 * FOLDS:
        raise ServiceError(f"{table} needs crops of at least {4 * FOLDS} people")
    named = {part: [name_key(row[part]) for row in rows] for part in PARTS}
    return samples, {part: [SYNONYMS.get(n, n) for n in names] for part, names in named.items()}


def learn(
    embedder: Embedder, samples: list[Sample], colours: dict[str, list[str]], advance: Advance
) -> tuple[Manifest, list[dict[str, str]]]:
    """The manifest with the colours, and a row for each that says how well it is found."""
    vectors, people = describe(embedder, samples, advance).vectors, labels_of(samples).people
    saved, rows = {}, []
    for part, names in colours.items():
        known = np.array(names) != ""
        if len(set(people[known])) >= FOLDS:
            learned, precisions = Colours.learn(
                vectors[known], np.array(names)[known], people[known]
            )
            saved[part] = learned.saved()
            for name, precision in precisions.items():
                offered = "yes" if name in learned.offered else "no"
                row = {"Part": part, "Colour": name, "Right": f"{precision:.0%}"}
                rows.append(row | {"Offered": offered})
    if not rows:
        raise ServiceError("too few crops have a colour")
    return replace(embedder.manifest, colours=saved), rows
