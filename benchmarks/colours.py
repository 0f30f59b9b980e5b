"""Market-1501's colours of clothes (Lin and others, 2019), from its file market_attribute.mat.

python -m benchmarks.colours MARKET ATTRIBUTES.mat OUT.csv

That lists the training split's crops and colours for `passerby learn-colours`.
"""

import csv
import os
import sys
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from model.datasets.layouts import read_training_set

PREFIXES = {"upper": "up", "lower": "down"}


def read_attributes(file: Path, split: str) -> dict[str, dict[str, str]]:
    """By part of the body and then by person, the colour. Some people have none."""
    table = loadmat(file, simplify_cells=True)["market_attribute"][split]
    return {
        part: {
            str(person): name.removeprefix(prefix).replace("gray", "grey")
            for name in table
            if name.startswith(prefix) and name != prefix
            for person in np.array(table["image_index"])[table[name] == 2]
        }
        for part, prefix in PREFIXES.items()
    }


def main(market: str, attributes: str, out: str) -> None:
    colours = read_attributes(Path(attributes), "train")
    with open(out, "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "person", *colours])
        for sample in read_training_set(Path(market)):
            own = (by_person.get(sample.person, "") for by_person in colours.values())
            writer.writerow([os.path.relpath(sample.path, Path(out).parent), sample.person, *own])


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
