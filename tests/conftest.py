import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from model.runtime.cpu import CpuEmbedder
from model.runtime.model_file import BUNDLED, read_model_file
from tests.pictures import draw_people

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")

threadpool_limits(1, user_api="blas")  # as when serving

MARKET = os.environ.get("PASSERBY_MARKET1501")
REQUIRE_SERVERS = os.environ.get("REQUIRE_SERVERS")  # as CI does, so that nothing is skipped

TINY_RECIPE = """
start = "random"
[network]
backbone = "dinov2-small"
blocks = 1
height = 56
width = 28
stripe_channels = 8
region_channels = 16
[schedule]
epochs = 10
backbone_rate = 2e-4
head_rate = 3e-3
weight_decay = 0.01
[batches]
people = 4
crops = 3
lookalikes = true
[augmentation]
erase = 0.1
"""


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test sees the developer's gallery, servers or settings."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    for name in [name for name in os.environ if name.startswith("PASSERBY_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def bundled():
    return read_model_file(BUNDLED)


@pytest.fixture(scope="session")
def embedder(bundled):
    return CpuEmbedder(bundled, threads=2)


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    return draw_people(tmp_path_factory.mktemp("people"))


@pytest.fixture(scope="session")
def tiny_recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipe") / "tiny.toml"
    path.write_text(TINY_RECIPE)
    return path


@pytest.fixture(scope="session")
def program():
    def found(name):
        from benchmarks import engines

        try:
            return engines.program(name)
        except FileNotFoundError as error:
            (pytest.fail if REQUIRE_SERVERS else pytest.skip)(str(error))

    return found


def daemon(kind):
    from benchmarks import engines

    with engines.started(getattr(engines, kind)) as running:
        yield running


@pytest.fixture(scope="session")
def postgres(program):
    program("initdb")
    yield from daemon("PostgreSql")


@pytest.fixture(scope="session")
def milvus(program):
    program("milvus-lite")
    yield from daemon("Milvus")


@pytest.fixture
def mosquitto(program):
    program("mosquitto")
    yield from daemon("Mosquitto")


@pytest.fixture
def market():
    if not MARKET:
        pytest.skip("set PASSERBY_MARKET1501 to the data set's folder")
    return Path(MARKET)
