"""Features and splits in MATLAB's and NumPy's files."""

from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from model.errors import ModelError

LABELS = frozenset({"label", "labels", "id", "ids", "person", "people"})


def read_splits(source: str) -> NDArray[np.int64]:
    """(splits, people), numbered from 0. The file may count from 1, as MATLAB does."""
    arrays, name = _open(source)
    table = np.atleast_2d(_pick(arrays, name or ("ls_set" if "ls_set" in arrays else ""), source))
    for rows in (table, table.T) if table.ndim == 2 and table.dtype.kind in "iuf" else ():
        if rows.shape[1] > 1 and (np.sort(rows) - rows.min() == np.arange(rows.shape[1])).all():
            return np.asarray(rows - rows.min(), np.int64)
    raise ModelError(f"{source} is {_shape(table)}, but its rows are no permutations of the people")


def read_features(source: str, people: int | None) -> dict[Any, NDArray[np.float32]]:
    """Each person's (samples, D) features, by label or else by row. `people` is how many to expect.

    `source` is a file, or FILE:NAME for one of its several arrays.
    """
    arrays, name = _open(source)
    labels = [arrays.pop(key).ravel() for key in list(arrays) if key.lower() in LABELS]
    table = _pick(arrays, name, source)
    rows = len(labels[0]) if labels else people
    if table.dtype == object:  # a MATLAB cell for each person
        table = table.ravel()
    elif table.ndim == 2 and table.shape[1] == rows != len(table):
        table = table.T
    if rows not in (None, len(table)) or (table.dtype != object and table.ndim not in (2, 3)):
        wanted = f"its {rows} labels" if labels else f"the {rows or 'N'} people"
        raise ModelError(
            f"{source} is {_shape(table)}, which doesn't fit {wanted}: "
            "give people × features, people × samples × features, or a row for each label"
        )
    found: dict[Any, list[NDArray[Any]]] = {}
    for label, row in zip(labels[0].tolist() if labels else range(len(table)), table, strict=True):
        found.setdefault(label, []).append(np.atleast_2d(row))
    try:
        features = {
            label: np.concatenate(found[label], dtype=np.float32) for label in sorted(found)
        }
        everything = np.concatenate(list(features.values()))
        whole = everything.ndim == 2 and all(each.size for each in features.values())
        if whole and np.isfinite(everything).all():
            return features
    except TypeError, ValueError:
        pass
    raise ModelError(f"{source}: each person needs finite numbers, as many for every sample")


def _open(source: str) -> tuple[dict[str, NDArray[Any]], str]:
    file, _, name = (source, "", "") if Path(source).exists() else source.rpartition(":")
    path = Path(file or source)
    if not path.is_file():
        raise ModelError(f"there is no file {path}")
    try:
        if path.suffix.lower() == ".mat":
            return {k: v for k, v in loadmat(path).items() if not k.startswith("__")}, name
        loaded = np.load(path)
        return {path.stem + path.suffix: loaded} if isinstance(loaded, np.ndarray) else dict(
            loaded
        ), name
    except NotImplementedError:
        raise ModelError(f"{path} is in MATLAB's format 7.3: save it with -v7") from None
    except ValueError, EOFError, OSError, BadZipFile, MatReadError:
        raise ModelError(f"{path} is not a .mat, .npy or .npz file of numbers") from None


def _pick(arrays: dict[str, NDArray[Any]], name: str, source: str) -> NDArray[Any]:
    if name in arrays or (not name and len(arrays) == 1):
        return np.asarray(arrays[name or next(iter(arrays))])
    held = ", ".join(f"{key} ({_shape(value)})" for key, value in arrays.items()) or "nothing"
    raise ModelError(f"{source} holds {held}: name one, as FILE:NAME")


def _shape(array: NDArray[Any]) -> str:
    return " × ".join(map(str, array.shape))
