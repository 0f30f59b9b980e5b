"""Which hardware embeds and searches, and why."""

from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from index.engines.faiss_cpu import CpuIndex
from index.engines.faiss_gpu import GpuIndex, NoGpuError
from index.engines.protocol import Index
from model.errors import ModelError
from model.runtime.cores import usable_cores
from model.runtime.cpu import CpuEmbedder
from model.runtime.cuda import CudaEmbedder
from model.runtime.driver import check_gpu
from model.runtime.embedder import Embedder
from model.runtime.model_file import ModelFile
from service.domain.errors import ServiceError


@dataclass(frozen=True)
class Engine:
    embedder: Embedder
    index: Index
    reason: str

    def __str__(self) -> str:
        embedder = self.embedder
        return (
            f"{embedder.manifest.title} on {embedder.device} in {embedder.precision}, "
            f"searched by {self.index.engine} ({self.reason})"
        )


def start_engine(
    model: ModelFile,
    device: str,
    threads: int | None = None,
    int8_cache: Path | None = None,
) -> Engine:
    """`device` is auto, cpu or cuda. CUDA means that both libraries have run on the GPU."""
    # A search's matrices are small; BLAS's idle threads would spin on the network's cores.
    threadpool_limits(1, user_api="blas")
    size = model.manifest.vector_size
    reason = f"{device} was asked for"
    if device != "cpu":
        try:
            index = GpuIndex.on_cuda(size, check_gpu)
            if device == "auto":
                reason = "auto: ONNX Runtime and FAISS both ran on the GPU"
            return Engine(CudaEmbedder(model), index, reason)
        except (NoGpuError, ModelError) as error:
            if device == "cuda":
                raise ServiceError(f"can't use --device cuda: {error}") from None
            reason = f"auto: not CUDA, as {error}"
    embedder = CpuEmbedder(model, threads or usable_cores(), int8_cache)
    return Engine(embedder, CpuIndex(size), reason)
