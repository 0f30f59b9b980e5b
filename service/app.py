"""The one place that knows all the parts: it builds them, and starts and stops their workers."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from index.engines.protocol import SharedIndex
from model.runtime.model_file import ModelFile
from service.alerts.standing_queries import StandingQueries
from service.alerts.webhook_sender import WebhookSender
from service.api.backend import Backend
from service.cases.cases import Cases
from service.inference.describer import Describer
from service.inference.engine import Engine, start_engine
from service.inference.finding import PersonFinder
from service.inference.models import FILE, ModelCopies
from service.ingest.adding import Ingest
from service.ingest.corrections import Corrections
from service.ingest.decoding import Decoder
from service.ingest.labelling import Labelling
from service.operations.data_folder import DataFolder
from service.operations.metrics import Metered
from service.operations.retention import Retention
from service.operations.worker import Worker
from service.search.adaptation import SiteAdaptation, saved_transform
from service.search.index_sync import IndexSync
from service.search.query import Search
from service.search.reembedding import Reembedding
from service.search.served import ServedModel, ServedModels
from service.search.travel import Travel
from service.settings import ServerSettings
from service.store.audit import Trail
from service.store.change_log import ChangeLog
from service.store.database import Database
from service.store.descriptors import DescriptorStore
from service.store.gallery import GalleryRow
from service.store.keyring import Keyring
from service.store.postgres import Postgres
from service.store.site import Site
from service.store.sqlite import Sqlite

log = logging.getLogger(__name__)

EVERY = {  # the seconds between each worker's rounds
    "audit": None,  # only when it is woken
    "journal": 1,
    "follower": 0.5,
    "shared index": 0.5,
    "keys": 1,
    "adaptation": 1,
    "travel times": 2,
    "model change": 1,
    "tidying": 2,
    "saved index": 20,
    "retention": 4,
    "standing queries": 2,
    "webhooks": 1,
}
GATHER_SECONDS = 0.2  # for which a woken worker waits for more work to share a transaction


@dataclass(frozen=True)
class Plan:
    """What a server is to run. Tests give their own engines."""

    engine: Engine  # of the model that is wanted
    admins: Mapping[str, str]  # the server's own keys, by name
    engine_of: Callable[[str], Engine | None] = field(default=lambda _: None)  # for another model
    model_choice: str = FILE
    retention: timedelta | None = None  # None keeps the gallery's own; zero keeps crops for ever
    whitens: bool = True
    drop_unused_models: Callable[[], None] = field(default=lambda: None)
    finder: PersonFinder | None = None


@contextmanager
def open_service(settings: ServerSettings, admins: Mapping[str, str]) -> Iterator[Backend]:
    """The service on a data folder that the caller has claimed."""
    folder = DataFolder(settings.data_dir)
    database = Postgres(settings.postgres) if settings.postgres else Sqlite(folder.database)
    with closing(database):
        copies = ModelCopies(folder.models, database)

        def start(model: ModelFile | None) -> Engine | None:
            return _engine(model, settings, copies) if model else None

        model, model_choice = copies.choose(settings.model)
        plan = Plan(
            _engine(model, settings, copies),
            admins,
            lambda model_id: start(copies.load(model_id)),
            model_choice,
            settings.retention,
            settings.correct_cameras,
            copies.drop_unused,
            PersonFinder(detector, settings.device)
            if (detector := settings.detector_file)
            else None,
        )
        del model  # its graph is no longer needed
        with running(database, plan) as backend:
            yield backend


@contextmanager
def running(database: Database, plan: Plan) -> Iterator[Backend]:
    """Build the parts, and keep their workers going for as long as the context lasts."""
    with ExitStack() as stack:
        if plan.retention is not None:
            GalleryRow(database).set_retention(plan.retention)
        models = stack.enter_context(closing(_served_models(database, plan)))
        reembedding = Reembedding(database, models, plan.drop_unused_models)
        retention = Retention(database, models.written)
        sender = stack.enter_context(closing(WebhookSender(database)))
        standing = StandingQueries(database, models, sender.due.set)
        decoder = stack.enter_context(closing(Decoder()))
        keyring, trail = Keyring(database, plan.admins), Trail(database)

        def for_each_model(work: Callable[[ServedModel], bool | None]) -> bool:
            return any([work(model) for model in models.all])  # noqa: C419  each must be called

        def work(name: str, job: Callable[[], bool | None], **options: Any) -> None:
            stack.enter_context(closing(Worker(name, job, EVERY[name], **options)))

        # They are stopped in the reverse order.
        stack.callback(_flush_at_exit, trail)
        work("journal", database.empty_journal)
        work("audit", trail.flush, due=trail.due, delay=GATHER_SECONDS)
        work("tidying", models.tidy)
        work("saved index", models.save_index)
        work("retention", retention.expire)
        work("adaptation", partial(for_each_model, lambda model: model.adaptation.follow()))
        work("travel times", partial(for_each_model, lambda model: model.travel.follow()))
        work("model change", reembedding.step)
        work("webhooks", sender.dispatch, due=sender.due)
        work("standing queries", standing.look, due=standing.due, delay=GATHER_SECONDS)
        if database.shared:
            work("keys", keyring.reload)
            work("follower", partial(for_each_model, lambda model: model.sync.follow()))
        if isinstance(plan.engine.index, SharedIndex):
            work("shared index", partial(for_each_model, lambda model: model.sync.push()))

        yield Backend(
            database=database,
            models=models,
            ingest=Ingest(database, models, decoder, retention, standing.notice),
            corrections=Corrections(database, models, retention, standing),
            search=Search(database, models),
            labelling=Labelling(database, models),
            cases=Cases(database, models),
            finder=plan.finder,
            standing=standing,
            sender=sender,
            retention=retention,
            keyring=keyring,
            trail=trail,
        )


def _flush_at_exit(trail: Trail) -> None:
    try:
        trail.flush()
    except SQLAlchemyError as error:
        log.error("The last audit entries could not be written: %.200s", error)


def _served_models(database: Database, plan: Plan) -> ServedModels:
    row, wanted = GalleryRow(database), plan.engine.embedder.manifest.id
    engines: dict[str, Engine | None] = {wanted: plan.engine}
    if (old := row.state().model) and old != wanted:
        engines[old] = plan.engine_of(old)
    row.choose_model(wanted, plan.model_choice, old_can_serve=bool(old and engines[old]))

    def start(model_id: str) -> ServedModel | None:
        if not (engine := engines.pop(model_id, None) or plan.engine_of(model_id)):
            return None
        manifest = engine.embedder.manifest
        sync = IndexSync(engine, database, saved_transform(Site(database, model_id), plan.whitens))
        return ServedModel(
            engine,
            Describer(Metered(engine.embedder)),
            DescriptorStore(database, manifest),
            sync,
            SiteAdaptation(database, manifest, sync, plan.whitens),
            Travel(sync, ChangeLog(database, manifest)),
        )

    return ServedModels(database, start)


def _engine(model: ModelFile, settings: ServerSettings, copies: ModelCopies) -> Engine:
    cache = copies.int8_cache(model.manifest.id)
    engine = start_engine(model, settings.device, settings.threads, cache)
    if settings.milvus_url:
        from index.engines.milvus import MilvusIndex

        size, token = model.manifest.vector_size, settings.milvus_token.get_secret_value()
        engine = replace(engine, index=MilvusIndex(size, settings.milvus_url, token))
    log.info("Model %s", engine)
    return engine
