"""What `/metrics` reports. docs/integrator/monitoring.md lists it."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from model.runtime.embedder import Embedder, Outputs
from model.runtime.resizing import Pixels

disable_created_metrics()  # type: ignore[no-untyped-call]

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

REQUESTS = Counter("passerby_requests", "Requests answered.", ["route", "status"])
REQUEST_SECONDS = Histogram(
    "passerby_request_seconds", "From a request's headers to its reply.", ["route"], buckets=SECONDS
)
STAGE_SECONDS = Histogram(
    "passerby_stage_seconds", "Time in each stage of the work.", ["stage"], buckets=SECONDS
)
CROPS = Counter("passerby_crops", "Crops sent or deleted, by what became of them.", ["status"])
BATCH_SIZE = Histogram(
    "passerby_batch_size", "Crops in a run of the network.", buckets=[2**n for n in range(8)]
)
QUEUE_DEPTH = Gauge("passerby_queue_depth", "Admitted and not yet answered.", ["queue"])
GALLERY_CROPS = Gauge("passerby_gallery_crops", "Crops that can be searched.")


class Metered:
    """An embedder whose batches are counted and timed."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder, self.manifest = embedder, embedder.manifest
        self.device, self.precision = embedder.device, embedder.precision
        self.batch_size, self.streams = embedder.batch_size, embedder.streams

    def embed(self, pixels: Pixels) -> Outputs:
        BATCH_SIZE.observe(len(pixels))
        with STAGE_SECONDS.labels("network").time():
            return self._embedder.embed(pixels)
