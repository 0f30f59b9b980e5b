"""Where training runs, and in what precision."""

import ctypes
import platform

import torch
from torch import Tensor

from model.errors import ModelError
from model.runtime.driver import OLDEST_DRIVERS, first_gpu

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def training_device(choice: str) -> torch.device:
    """`choice` is auto, cpu or cuda."""
    if choice != "cpu" and torch.cuda.is_available():
        torch.backends.cudnn.benchmark = True
        return torch.device("cuda")
    if choice == "cuda":
        cause = f"torch {torch.__version__} finds no CUDA device. {why_not_cuda()}"
        raise ModelError(f"--device cuda: {cause.strip()}")
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each step returns its activations' pages and faults them all in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, -1)
    return torch.device("cpu")


def why_not_cuda() -> str:
    """What keeps torch off this machine's GPU. It is empty if there is no GPU."""
    try:
        gpu = first_gpu()
    except ModelError:
        return ""
    if not torch.version.cuda:
        return f"The {gpu.name} is not used, as this torch is built for the CPU."
    needed = int(torch.version.cuda.partition(".")[0])
    if needed > gpu.cuda:
        driver = OLDEST_DRIVERS.get(needed, "a newer one")
        return (
            f"The {gpu.name} is not used: this torch needs CUDA {needed}, and so driver {driver}."
        )
    return f"The {gpu.name} is not used, as torch can't start CUDA on it."


def mixed_precision(device: torch.device) -> torch.dtype | None:
    """None where half precision would be emulated, and so slower than fp32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None


def resident(pixels: Tensor, device: torch.device) -> Tensor:
    """The whole training set on the GPU, if it takes under a quarter of the free memory."""
    fits = device.type == "cuda" and pixels.nbytes < torch.cuda.mem_get_info(device)[0] / 4
    return pixels.to(device) if fits else pixels
