"""CUDA's faults, with a stand-in for the driver."""

import gc
import threading
from types import SimpleNamespace

import faiss
import numpy as np
import pytest
import torch

from index.engines.faiss_gpu import GpuIndex
from index.engines.protocol import Entries
from model.runtime import driver
from model.training.hardware import why_not_cuda
from service.domain.errors import ServiceError
from service.inference.engine import start_engine
from service.operations.doctor import check_gpu_age, check_torch


@pytest.fixture
def gpu(monkeypatch):
    def install(status=0, capability=(9, 0), version=13000):
        def put(value):
            return lambda pointer, *_: setattr(pointer._obj, "value", value)

        library = SimpleNamespace(
            cuInit=lambda _: status,
            cuDriverGetVersion=put(version),
            cuDeviceGet=put(0),
            cuDeviceGetName=lambda name, *_: setattr(name, "value", b"Tesla"),
            cuDeviceGetAttribute=lambda pointer, which, _: put(capability[which - 75])(pointer),
        )
        monkeypatch.setattr(driver, "ctypes", SimpleNamespace(**vars(driver.ctypes)))
        monkeypatch.setattr(driver.ctypes, "CDLL", lambda _: library)

    return install


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 803}, "reboot"),
        ({"status": 999}, "nvidia_uvm"),
        ({"capability": (7, 0)}, "Turing"),
        ({"version": 12090}, "driver 580"),
    ],
)
def test_a_gpu_that_cannot_serve_is_never_shown_to_faiss(gpu, bundled, monkeypatch, fault, cause):
    gpu(**fault)
    monkeypatch.setattr(faiss, "StandardGpuResources", object, raising=False)
    monkeypatch.setattr(faiss, "get_num_gpus", lambda: pytest.fail("that would abort"))
    with pytest.raises(ServiceError, match=cause):
        start_engine(bundled, "cuda")
    assert cause in check_gpu_age().detail
    assert check_gpu_age().fix


@pytest.mark.parametrize(
    ("capability", "named"), [((8, 9), False), ((10, 0), True), ((12, 0), False)]
)
def test_a_gpu_that_onnx_runtime_has_no_kernels_for_is_named_and_still_tried(
    gpu, capability, named
):
    gpu(capability=capability)
    finding = check_gpu_age()
    assert ("has no kernels" in finding.detail, finding.fix) == (named, None)


def test_a_driver_that_is_too_old_for_torch_is_named(gpu, monkeypatch):
    gpu(version=12040)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    assert "580" in why_not_cuda()
    assert "580" in check_torch({"torch": "2.13.0", "nvidia-cudnn-cu13": "9"}).fix
    gpu(version=13000)
    assert check_torch({"torch": "2.13.0", "nvidia-cudnn-cu13": "9"}).fix is None


def test_an_old_gpu_index_is_freed_under_the_lock():
    freed = []

    class Segment(faiss.IndexFlatIP):
        def __del__(self):
            other = threading.Thread(target=lambda: freed.append(first._lock.acquire(False)))
            other.start()
            other.join()

    first = GpuIndex(4, lambda: Segment(4))
    old = first.empty()
    old.add(Entries(np.arange(1), np.eye(1, 4, dtype=np.float32), [None], *np.zeros((2, 1), int)))
    del old
    gc.collect()
    assert freed == [False]
