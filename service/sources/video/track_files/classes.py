"""Decides which rows of a tracker's file are people, and how sure the tracker is of each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from model.detection.formats import PERSON_NAMES
from service.domain.errors import ServiceError
from service.sources.video.track_files.table import ABSENT, NUMBER, Table


def people_and_weights(
    table: Table, wanted: Sequence[str]
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Returns whether each row is a person, and its weight, which is 0 for a row to ignore.

    `wanted` holds the user's own numbers or names for the classes that are people.
    """
    confidence = table.numbers("confidence")
    weights = np.where(np.isnan(confidence) | (confidence < 0), 1, confidence)
    names, numbers = _classes(table, asked=bool(wanted))
    ninth = table.numbers("visibility" if table.headings else "ninth")
    # Ground truth has a flag in place of a confidence, then a class from 1, then the share in view.
    is_truth = bool(
        numbers is not None
        and (table.headings or table.width == 9)
        and np.isin(confidence, (0, 1)).all()
        and (numbers >= 1).all()
        and ((ninth >= 0) & (ninth <= 1)).all()
    )
    if not names and numbers is not None and (labels := _labels_beside(table.file)):
        by_number = dict(enumerate(labels, start=int(is_truth)))
        names = [by_number.get(number, f"{number:g}") for number in numbers.tolist()]
    people = _people(table, names, numbers, is_truth, [each.lower() for each in wanted])
    if is_truth and ninth[people].any():
        weights = weights * ninth
    elif not is_truth and numbers is not None and np.isin(confidence, (0, 1)).all():
        weights = np.ones(len(weights))  # its writer cut each confidence down to a whole number
    return people, weights if confidence.any() else np.ones(len(weights))


def _people(
    table: Table,
    names: list[str],
    numbers: NDArray[np.float64] | None,
    is_truth: bool,
    wanted: list[str],
) -> NDArray[np.bool_]:
    numerals = [] if numbers is None else [f"{number:g}" for number in numbers.tolist()]
    if not (names or numerals):
        if wanted:
            raise ServiceError(f"--person-class: {table.file} has no column of classes")
        return np.ones(len(table.lines), bool)
    if wanted:
        people = np.any([np.isin(each, wanted) for each in (names, numerals) if each], axis=0)
    elif names:
        people = np.isin(names, list(PERSON_NAMES))
        if numbers is not None:  # a class is one class, however a row spells its name
            people |= np.isin(numbers, numbers[people & (numbers >= 0)])
    else:
        # A detector that knows only people may call them 1. In COCO's order they are 0.
        people = np.isin(numerals, ["1" if is_truth or set(numerals) == {"1"} else "0"])
    if not people.any():
        present = ", ".join(sorted(set(names or numerals))[:20])
        raise ServiceError(
            f"{table.file} has no row of a person: its classes are {present}. "
            "Say which of them are people with --person-class."
        )
    return np.asarray(people)


def _classes(table: Table, asked: bool) -> tuple[list[str], NDArray[np.float64] | None]:
    """Returns each row's class by name and by number, as far as the file gives them."""
    names, cells = table.columns.get("class_name", []), table.columns.get("class", [])
    filled = [cell for cell in cells if cell.lower() not in ABSENT]
    numbers = None
    if filled and not any(map(NUMBER.fullmatch, filled)):
        names = cells
    elif filled:
        numbers = np.nan_to_num(table.numbers("class"), nan=-1)
        # In MOTChallenge's ten columns, the eighth and ninth are a position in the world.
        is_position = table.width > 9 and not (table.numbers("ninth") == -1).all()
        is_class = asked or table.headings or not is_position
        if not is_class or (numbers % 1).any() or (numbers < 0).all():
            numbers = None
    names = [name.lower() for name in names]
    # A column that is only called "label" or "name" may hold anything, such as who it is.
    is_vague = table.headings.get("class_name") in ("label", "name") and not asked
    if set(names) <= ABSENT or (is_vague and PERSON_NAMES.isdisjoint(names)):
        names = []
    return names, numbers


def _labels_beside(file: Path) -> list[str]:
    labels = file.with_name("labels.txt")
    if not labels.is_file() or labels.samefile(file):
        return []
    lines = labels.read_text("utf-8-sig", "replace").lower().splitlines()
    return [line.strip() for line in lines if line.strip()]
