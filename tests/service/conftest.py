import pytest

from tests.services import in_process


@pytest.fixture
def service(embedder, tmp_path):
    with in_process(embedder, tmp_path) as running:
        yield running


@pytest.fixture
def gallery(service):
    return service.gallery


@pytest.fixture
def http(service):
    return service.http
