from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from index.faiss_cpu import CpuIndex
from service.api.app import create_app
from service.engine import Engine
from service.gallery.gallery import Gallery


@pytest.fixture
def gallery(embedder, tmp_path):
    engine = Engine(embedder, CpuIndex(embedder.manifest.vector_size), "a test")
    with closing(Gallery(tmp_path / "gallery.sqlite", engine)) as gallery:
        yield gallery


@pytest.fixture
def http(gallery):
    with TestClient(
        create_app(gallery, ["key"]), headers={"Authorization": "Bearer key"}
    ) as client:
        yield client
