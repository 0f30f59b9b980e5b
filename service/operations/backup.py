"""Copying a gallery, even while its server runs, to a new data folder."""

import logging
import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from model.runtime.model_file import write_whole
from service.domain.access import LOCAL, Caller
from service.domain.audit import Entry
from service.domain.errors import ServiceError
from service.domain.files import new_private_folder
from service.inference.models import ModelCopies
from service.operations.data_folder import DataFolder
from service.store.audit import write_entry
from service.store.copying import copy_gallery
from service.store.database import Database, cause_of
from service.store.postgres import Postgres
from service.store.sqlite import Sqlite, copy_database

log = logging.getLogger(__name__)


def back_up(source: DataFolder, target: DataFolder, database_url: str | None = None) -> None:
    """The copy's database appears whole or not at all. It keeps the owner's key and the model."""
    if not (database_url or source.database.exists()):
        raise ServiceError(f"{source.path} holds no gallery")
    new_private_folder(target.path)
    database = Postgres(database_url) if database_url else Sqlite(source.database, migrate=False)
    with closing(database), tempfile.TemporaryDirectory(".partial", dir=target.path) as partial:
        _audit(database, target)
        copy = DataFolder(Path(partial)).database
        if database_url:
            with closing(Sqlite(copy)) as file:
                copy_gallery(database, file)
            ModelCopies(target.models, database).fetch_all()
        else:
            copy_database(source.database, copy)
            for model in source.models.glob("*.onnx"):
                write_whole(target.models / model.name, model.read_bytes())
        for path in target.path.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
        if source.key_file.exists():
            shutil.copy(source.key_file, target.key_file)
        copy.rename(target.database)
    folder = os.open(target.path, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)


def _audit(database: Database, target: DataFolder) -> None:
    """Before the copy, so that both hold the entry. A full disk is no reason to have no backup."""
    try:
        with database.transaction() as connection:
            entry = Entry.of(Caller(LOCAL), "backup", target=str(target.path.resolve()))
            write_entry(connection, entry)
    except DBAPIError as error:
        log.warning("The backup is not in the audit trail: %s", cause_of(error))
