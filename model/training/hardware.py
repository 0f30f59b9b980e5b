"""Where training runs, and in what precision."""

import ctypes
import platform

import torch
from torch import Tensor

from model.errors import ModelError

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def training_device(choice: str) -> torch.device:
    """`choice` is auto, cpu or cuda."""
    if choice != "cpu" and torch.cuda.is_available():
        torch.backends.cudnn.benchmark = True
        return torch.device("cuda")
    if choice == "cuda":
        raise ModelError(f"--device cuda: torch {torch.__version__} finds no CUDA device")
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each step returns its activations' pages and faults them all in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, -1)
    return torch.device("cpu")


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
