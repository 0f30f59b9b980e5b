from functools import cache

import pytest

from model.runtime.cpu import CpuEmbedder
from model.runtime.model_file import BUNDLED_MODELS, read_model_file
from service import app
from tests.services import in_process


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("every_engine") and "serve" in metafunc.fixturenames:
        metafunc.parametrize("serve", ["embedded", "postgres", "milvus"], indirect=True)


@pytest.fixture(scope="session")
def embedder():
    """The quicker of the two real models."""
    return CpuEmbedder(read_model_file(BUNDLED_MODELS["fast"]), threads=2)


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    """The workers make their rounds more often."""
    monkeypatch.setattr(app, "EVERY", {name: s and s / 8 for name, s in app.EVERY.items()})
    monkeypatch.setattr(app, "GATHER_SECONDS", 0.02)


@pytest.fixture
def serve(request):
    """`in_process`, on each store and index for a marked test. A folder stands for a gallery."""
    if (engine := getattr(request, "param", "embedded")) == "embedded":
        return in_process
    postgres = request.getfixturevalue("postgres")
    milvus = request.getfixturevalue("milvus").url if engine == "milvus" else None
    database_of = cache(lambda _: postgres.new_database())
    return lambda model, folder, **more: in_process(
        model, folder, database_of(folder), milvus, **more
    )


@pytest.fixture
def service(serve, embedder, tmp_path):
    with serve(embedder, tmp_path) as running:
        yield running


@pytest.fixture
def backend(service):
    return service.backend


@pytest.fixture
def http(service):
    return service.http
