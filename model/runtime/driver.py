"""What NVIDIA's driver says of itself and of the first GPU.

It is asked before any library is, because FAISS aborts the process on most of CUDA's errors.
"""

import ctypes
from typing import NamedTuple

from model.errors import ModelError

LIBRARY = "libcuda.so.1"
CAPABILITY = (75, 76)  # the attributes that hold its major and minor numbers
OLDEST_CAPABILITY = (7, 5)  # Turing, which the locked cuDNN needs
OLDEST_DRIVERS = {12: 525, 13: 580}  # by CUDA's major version
SERVING_CUDA = 13  # ONNX Runtime's. FAISS brings CUDA 12, which that driver runs too.
CAUSES = {
    100: "there is no CUDA device, or CUDA_VISIBLE_DEVICES hides it",
    803: "the driver's library and its kernel module are of different versions; reboot",
    999: "the driver is in a bad state, as after a suspend; reload nvidia_uvm, or reboot",
}


class Gpu(NamedTuple):
    name: str
    capability: tuple[int, int]
    cuda: int  # the newest major version of CUDA that the driver runs


def first_gpu() -> Gpu:
    try:
        driver = ctypes.CDLL(LIBRARY)
    except OSError:
        raise ModelError("no NVIDIA driver is installed") from None
    version, device, major, minor = (ctypes.c_int() for _ in range(4))
    name = ctypes.create_string_buffer(256)
    status = (
        driver.cuInit(0)
        or driver.cuDriverGetVersion(ctypes.byref(version))
        or driver.cuDeviceGet(ctypes.byref(device), 0)
        or driver.cuDeviceGetName(name, len(name), device)
        or driver.cuDeviceGetAttribute(ctypes.byref(major), CAPABILITY[0], device)
        or driver.cuDeviceGetAttribute(ctypes.byref(minor), CAPABILITY[1], device)
    )
    if status:
        raise ModelError(f"CUDA gives error {status}: {CAUSES.get(status, 'see nvidia-smi')}")
    return Gpu(name.value.decode(), (major.value, minor.value), version.value // 1000)


def check_gpu() -> Gpu:
    """The first GPU, if it can serve."""
    if (gpu := first_gpu()).capability < OLDEST_CAPABILITY:
        raise ModelError(f"the {gpu.name} is older than Turing (T4, RTX 20), which cuDNN needs")
    if gpu.cuda < SERVING_CUDA:
        raise ModelError(
            f"ONNX Runtime needs CUDA {SERVING_CUDA}, and so driver "
            f"{OLDEST_DRIVERS[SERVING_CUDA]} or later; this one runs CUDA {gpu.cuda}"
        )
    return gpu
