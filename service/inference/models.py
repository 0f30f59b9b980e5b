"""Which model a gallery is served with, and the copies of models that its data folder keeps."""

from pathlib import Path
from typing import NamedTuple

from model.errors import ModelError
from model.runtime.model_file import (
    BUNDLED_MODELS,
    ModelFile,
    chosen_model,
    read_model_file,
    write_whole,
)
from service.domain.errors import ServiceError
from service.store.database import Database
from service.store.gallery import GalleryRow

FILE = "file"


class Choice(NamedTuple):
    model: ModelFile
    model_choice: str  # FILE, or the name of the bundled model whose upgrades the gallery follows


class ModelCopies:
    """They let the old model serve while a new one describes the crops."""

    def __init__(self, folder: Path, database: Database) -> None:
        self._folder, self._row, self._shared = folder, GalleryRow(database), database.shared

    def choose(self, option: Path | None) -> Choice:
        """The model that `--model` names, or else the one that the gallery remembers."""
        state = self._row.state()
        remembered = state.next_model or state.model
        if option is None and remembered and state.model_choice == FILE:
            if not (model := self.load(remembered)):
                raise ServiceError(
                    f"this gallery's model, {remembered}, is missing from {self._folder}. "
                    "Give its file as --model, or give --model bundled to change to that."
                )
            return Choice(model, FILE)
        option = option or Path(state.model_choice or "bundled")
        path = chosen_model(option)
        model = read_model_file(path)
        self._keep(model.manifest.id, path.read_bytes())
        return Choice(model, str(option) if str(option) in BUNDLED_MODELS else FILE)

    def load(self, model_id: str) -> ModelFile | None:
        if self._shared and (data := self._row.shared_model_file(model_id)):
            self._write(model_id, data)
        try:
            return read_model_file(self._path(model_id))
        except ModelError:
            return None

    def int8_cache(self, model_id: str) -> Path:
        return self._path(model_id).with_suffix(".int8")

    def share_all(self) -> None:
        """Put the folder's copies of the gallery's models where replicas find them."""
        for model_id in self._in_use():
            if (path := self._path(model_id)).exists():
                self._row.share_model_file(model_id, path.read_bytes())

    def fetch_all(self) -> None:
        """Write the shared copies of the gallery's models into the folder."""
        for model_id in self._in_use():
            self.load(model_id)

    def drop_unused(self) -> None:
        in_use = self._in_use()
        for path in self._folder.glob("*"):
            if path.stem not in in_use and path.suffix != ".partial":
                path.unlink(missing_ok=True)

    def _in_use(self) -> list[str]:
        state = self._row.state()
        return [model_id for model_id in (state.model, state.next_model) if model_id]

    def _keep(self, model_id: str, data: bytes) -> None:
        self._write(model_id, data)
        if self._shared and self._row.shared_model_file(model_id) != data:
            self._row.share_model_file(model_id, data)

    def _write(self, model_id: str, data: bytes) -> None:
        path = self._path(model_id)
        if not path.exists() or path.read_bytes() != data:
            write_whole(path, data)

    def _path(self, model_id: str) -> Path:
        return self._folder / f"{model_id}.onnx"
