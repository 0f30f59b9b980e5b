"""Getting labels for `adapt`: by asking about pairs of crops, and from a CSV file."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from index.adaptation.metric_learning import MIN_PEOPLE
from index.engines.protocol import Filter
from index.scoring.search import Wanted
from index.scoring.verdict import Verdict
from model.datasets.sheets import PATH, PERSON, parse_sheet, path_spellings
from model.errors import ModelError
from model.names import name_key
from service.domain.access import Caller
from service.domain.crops import Record
from service.domain.errors import ConflictError, RefusalError
from service.domain.fields import Text
from service.domain.matches import Judged, verdict_name
from service.search.served import ServedModels
from service.store.crops import Crops
from service.store.database import Database
from service.store.editing import Editor

TRIED = 8  # crops are searched for, for each pair that is asked for
HEADINGS = {"id": {"id", "cropid", "galleryid"}, "file": PATH, "label": PERSON | {"name"}}
LABEL = TypeAdapter[str](Text)


class Pair(Judged):
    first: Record
    second: Record


class Pairs(BaseModel):
    items: list[Pair]
    people: int  # who are labelled on two cameras or more
    needed: int = MIN_PEOPLE


class Labelling:
    def __init__(self, database: Database, models: ServedModels) -> None:
        self._models, self._crops, self._editor = models, Crops(database), Editor(database)

    def pairs(self, limit: int) -> Pairs:
        """Unlabelled people with their best match on another camera, the most useful first.

        A metric learns most from a true pair that the model is unsure of. So `possible` pairs come
        first, from the likeliest down, and then `sure` ones, from the least sure up.
        """
        _, view = self._models.searchable()
        labelled, apart = self._crops.labelled(), self._crops.told_apart()
        looks = view.looks.rows()
        done = [*(row.key for row in labelled), *apart]
        looks = looks[(looks.cameras != "") & ~np.isin(looks.keys, done)]
        anchors = view.fetch(looks.keys[np.argsort(looks.lots)][: TRIED * limit])
        found, taken = [], set[int]()
        for row, key in enumerate(anchors.keys.tolist()):
            where = Filter(excluded_cameras=frozenset({anchors.cameras[row] or ""}))
            best = view.searcher.search(anchors.described[row : row + 1], Wanted(1, where))
            verdict = (
                Verdict.possible
                if best.verdicts is None
                else max(best.verdicts.tolist(), default=0)
            )
            if len(best.keys) and verdict and taken.isdisjoint(pair := (key, int(best.keys[0]))):
                taken.update(pair)
                score = round(float(best.scores[0]), 6)
                order = (verdict, score if verdict == Verdict.sure else -score)
                found.append((order, pair, score, None if best.verdicts is None else verdict))
        records = self._crops.records(taken)
        items = [
            Pair(first=records[a], second=records[b], score=score, verdict=verdict_name(verdict))
            for _, (a, b), score, verdict in sorted(found)[:limit]
            if a in records and b in records
        ]
        views: dict[str, set[object]] = {}
        for crop in labelled:
            views.setdefault(crop.label_key, set()).add(crop.camera_id or crop.track)
        return Pairs(items=items, people=sum(len(each) > 1 for each in views.values()))

    def answer(self, ids: list[str], same: bool, by: Caller) -> str | None:
        """One person's two tracks get one label, which is returned. Others aren't asked again."""
        if not same:
            self._editor.tell_apart(self._crops.keys_of(ids).tolist(), ids, by)
            return None
        records = [self._crops.record(crop_id) for crop_id in ids]
        labels = {name_key(record.label): record.label for record in records if record.label}
        if len(labels) > 1:
            raise ConflictError(f"they are labelled {' and '.join(map(repr, labels.values()))}")
        label = next(iter(labels.values()), f"Person {records[0].track}")
        self._editor.label(dict.fromkeys(ids, label), True, by)
        return label

    def import_table(self, text: str, whole_tracks: bool, by: Caller, replace: bool = True) -> int:
        """A CSV of `label` with `id` or `file`. Every row is applied, or none."""
        try:
            sheet = parse_sheet(text, Path("table"), HEADINGS, ["label"])
        except ModelError as error:
            raise RefusalError(str(error)) from None
        rows = {
            line: row for line, row in sheet.rows.items() if row["label"] or line in sheet.faults
        }
        files = self._ids_by_cell({row["file"] for row in rows.values() if row.get("file")})
        labels: dict[str, str] = {}
        for line, row in rows.items():
            try:
                label, ids = _row_of(row, sheet.faults.get(line), files)
                for crop_id in ids:
                    if name_key(labels.setdefault(crop_id, label)) != name_key(label):
                        raise ValueError("its crop was listed before, with another label")
            except ValueError as error:
                raise RefusalError(f"table, line {line}: {error}") from None
        if not labels:
            raise RefusalError("table: it has no labels")
        return self._editor.label(labels, whole_tracks, by, replace)

    def _ids_by_cell(self, cells: set[str]) -> dict[str, list[str]]:
        """For each cell, the crops that came from the first spelling of its path that has any."""
        spellings = {cell: [cell, *path_spellings(cell)] for cell in cells}
        stored = self._crops.ids_by_file({path for paths in spellings.values() for path in paths})
        return {
            cell: next((stored[path] for path in paths if path in stored), [])
            for cell, paths in spellings.items()
        }


def _row_of(
    row: dict[str, str], fault: str | None, files: dict[str, list[str]]
) -> tuple[str, list[str]]:
    if fault:
        raise ValueError(fault)
    try:
        label = LABEL.validate_python(row["label"])
    except ValidationError as error:
        raise ValueError(f"label: {error.errors()[0]['msg']}") from None
    if row.get("id"):
        return label, [row["id"]]
    if not row.get("file"):
        raise ValueError("it needs a crop's id or file")
    if len(ids := files[row["file"]]) != 1:
        raise ValueError(f"{len(ids)} crops came from the file {row['file']!r}; give the crop's id")
    return label, ids
