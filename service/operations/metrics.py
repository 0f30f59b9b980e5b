"""What `/metrics` reports. docs/monitoring.md lists it."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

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
