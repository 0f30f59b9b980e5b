import pytest

from model.runtime.model_file import BUNDLED
from service.operations.doctor import check_packages, examine
from tests.processes import passerby


@pytest.fixture
def nvidia_smi(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def answers(text, status=0):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{text}'\nexit {status}\n")
        (tmp_path / "nvidia-smi").chmod(0o700)

    return answers


@pytest.mark.parametrize(
    ("text", "status", "fine"),
    [
        ("580.65.06, NVIDIA L4", 0, True),
        ("575.57.08, Tesla T4", 0, False),
        ("Failed to initialize NVML: Driver/library version mismatch", 18, False),
    ],
)
def test_the_driver_must_answer_and_be_recent(nvidia_smi, text, status, fine):
    nvidia_smi(text, status)
    driver = next(examine(BUNDLED, "cuda"))
    assert (driver.detail, driver.fix is None) == (text, fine)


@pytest.mark.parametrize(
    ("names", "cuda", "cause", "extra"),
    [
        ("onnxruntime faiss-cpu", False, "faiss-cpu 1", None),
        ("onnxruntime-gpu faiss-gpu", False, "faiss-gpu 1", None),
        ("onnxruntime faiss-cpu", True, "can't use a GPU", "gpu"),
        ("onnxruntime onnxruntime-gpu faiss-gpu", True, "overwrite", "gpu"),
        ("torch", False, "no ONNX Runtime or FAISS", "cpu"),
    ],
)
def test_one_whole_extra_must_be_installed(names, cuda, cause, extra):
    finding = check_packages(dict.fromkeys(names.split(), "1"), cuda)
    assert cause in finding.detail
    assert f".[{extra}]" in finding.fix if extra else finding.fix is None


def test_the_command_fails_only_where_the_device_asked_for_cannot_serve(nvidia_smi):
    assert "on cpu in int8, searched by faiss-cpu" in passerby("doctor", "--device", "cpu").stdout
    assert "Fix: install NVIDIA's driver" in passerby("doctor", "--device", "cuda", status=1).stdout
