"""What this machine can serve on, and the fix for whatever stands in the way."""

import ctypes
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

from model.errors import ModelError
from model.runtime.driver import OLDEST_DRIVERS, SERVING_CUDA, check_gpu, first_gpu
from model.runtime.model_file import ModelFile, read_model_file
from service.domain.errors import ServiceError

BUILDS = {"cpu": ("onnxruntime", "faiss-cpu"), "gpu": ("onnxruntime-gpu", "faiss-gpu")}
OLDEST_DRIVER = OLDEST_DRIVERS[SERVING_CUDA]
CUDA_LIBRARIES = (  # what ONNX Runtime needs. FAISS loads its own, or fails to be imported.
    *(f"lib{name}.so.{SERVING_CUDA}" for name in ("cudart", "cublas", "cublasLt")),
    "libcudnn.so.9",
    "libcurand.so.10",
)
# The compute capabilities that the locked ONNX Runtime has kernels for. It has no PTX for others.
COMPILED_FOR = {(7, 5), (8, 0), (8, 6), (8, 7), (8, 9), (9, 0), (12, 0)}
NVIDIA_SMI = ("nvidia-smi", "--query-gpu=driver_version,name", "--format=csv,noheader")
REINSTALL = 'in a new environment, pip install ".[{}]" in a checkout; `make run` does that'
FREE_THE_GPU = "see that CUDA_VISIBLE_DEVICES doesn't hide the GPU, and that it has memory free"
OTHER_GPU = "use another GPU or --device cpu, or build ONNX Runtime for this GPU"


@dataclass(frozen=True)
class Finding:
    subject: str
    detail: str
    fix: str | None = None  # None where nothing is wrong


def examine(model_path: Path, device: str) -> Iterator[Finding]:
    """CUDA is expected to work if it is asked for, or if `auto` meets a GPU or the gpu extra."""
    installed = {package.name: package.version for package in distributions()}
    driver = _driver()
    has_extra = not installed.keys().isdisjoint(BUILDS["gpu"])
    cuda = device == "cuda" or (device == "auto" and (has_extra or driver.fix is None))
    yield driver if cuda or not driver.fix else Finding("Driver", "none is needed on the CPU")
    yield (packages := check_packages(installed, cuda))
    try:
        model = read_model_file(model_path)
    except ModelError as error:
        yield Finding(
            "Model", str(error), "give `bundled`, or a file from `export` or `import-model`"
        )
        return
    yield Finding("Model", model.manifest.title)
    if packages.fix:
        return
    try:
        if cuda:
            yield (libraries := _cuda_libraries())
            if not driver.fix:
                yield (gpu := check_gpu_age())
                if not (gpu.fix or libraries.fix):
                    yield from _gpu_trials(model)
                if not gpu.fix and "torch" in installed:
                    yield check_torch(installed)
        yield _in_use(model, device)
    except ImportError as error:
        yield Finding("Import", str(error), REINSTALL.format("gpu" if cuda else "cpu"))


def check_packages(installed: dict[str, str], cuda: bool) -> Finding:
    found = tuple(name for build in BUILDS.values() for name in build if name in installed)
    detail = ", ".join(f"{name} {installed[name]}" for name in found) or "no ONNX Runtime or FAISS"
    if found == BUILDS["gpu"] or (found == BUILDS["cpu"] and not cuda):
        return Finding("Packages", detail)
    if any(set(pair) <= set(found) for pair in zip(*BUILDS.values(), strict=True)):
        detail += ": a CPU and a GPU build overwrite each other's files"
    elif found == BUILDS["cpu"]:
        detail += ": these can't use a GPU"
    return Finding("Packages", detail, REINSTALL.format("gpu" if cuda else "cpu"))


def check_gpu_age() -> Finding:
    try:
        gpu = check_gpu()
    except ModelError as error:
        return Finding("GPU", str(error), "mend that, or serve with --device cpu")
    detail = "{}, of compute capability {}.{}".format(gpu.name, *gpu.capability)
    if gpu.capability not in COMPILED_FOR:
        detail += "; the locked ONNX Runtime has no kernels for it"
    elif gpu.capability >= (10, 0):
        detail += "; FAISS's kernels are compiled at first use, so keep CUDA_CACHE_PATH"
    return Finding("GPU", detail)


def check_torch(installed: dict[str, str]) -> Finding:
    """torch's build is told by the cuDNN that it brought, as importing it takes seconds."""
    version, driver = installed["torch"], first_gpu().cuda
    needed = max((n for n in OLDEST_DRIVERS if f"nvidia-cudnn-cu{n}" in installed), default=0)
    if version.endswith("+cpu") or not needed:
        return Finding("Training", f"torch {version} is built for the CPU, and will train there")
    fix = f"install driver {OLDEST_DRIVERS[needed]} or later, or a torch built for CUDA {driver}"
    detail = f"torch {version} is built for CUDA {needed}, and the driver runs CUDA {driver}"
    return Finding("Training", detail, fix if needed > driver else None)


def _driver() -> Finding:
    fix = f"install NVIDIA's driver, {OLDEST_DRIVER} or later; give a container --gpus all"
    try:
        listed = subprocess.run(NVIDIA_SMI, capture_output=True, text=True, timeout=30)
    except OSError, subprocess.TimeoutExpired:
        return Finding("Driver", "nvidia-smi is missing, or doesn't answer", fix)
    detail = "; ".join((listed.stdout or listed.stderr).strip().splitlines())
    major = detail.partition(".")[0]
    recent = not listed.returncode and major.isdigit() and int(major) >= OLDEST_DRIVER
    return Finding("Driver", detail, None if recent else fix)


def _cuda_libraries() -> Finding:
    import faiss  # noqa: F401
    import onnxruntime

    onnxruntime.preload_dlls()
    try:
        for name in CUDA_LIBRARIES:
            ctypes.CDLL(name)
    except OSError as error:
        return Finding("CUDA libraries", str(error), REINSTALL.format("gpu"))
    return Finding("CUDA libraries", ", ".join(CUDA_LIBRARIES))


def _gpu_trials(model: ModelFile) -> Iterator[Finding]:
    from index.engines.faiss_gpu import GpuIndex, NoGpuError
    from model.runtime.cuda import CudaEmbedder
    from model.runtime.embedder import CUDA

    try:
        CudaEmbedder(model, sizes=(1,))
        yield Finding("Provider", f"the model ran on {CUDA}")
    except ModelError as error:
        compiled = first_gpu().capability in COMPILED_FOR
        yield Finding("Provider", str(error), FREE_THE_GPU if compiled else OTHER_GPU)
    try:
        GpuIndex.on_cuda(model.manifest.vector_size, check_gpu)
        yield Finding("Index", "FAISS searched on the GPU")
    except (NoGpuError, ModelError) as error:
        yield Finding("Index", str(error), FREE_THE_GPU)


def _in_use(model: ModelFile, device: str) -> Finding:
    from service.inference.engine import start_engine

    try:
        return Finding("In use", str(start_engine(model, device)))
    except ServiceError as error:
        return Finding("In use", str(error), "mend the above, or serve with --device cpu")
