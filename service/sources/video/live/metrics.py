"""What `passerby watch` reports to Prometheus. docs/integrator/video.md lists it."""

from prometheus_client import CollectorRegistry, Counter, Gauge

REGISTRY = CollectorRegistry()  # apart from the server's, in case both are in one process

UP = Gauge("passerby_camera_up", "1 while frames arrive.", ["camera"], registry=REGISTRY)
SILENCE = Gauge(
    "passerby_camera_silent_seconds", "Time since the last frame.", ["camera"], registry=REGISTRY
)
FRAMES = Counter(
    "passerby_camera_frames",
    "Frames that were due to be looked at, by what became of them.",
    ["camera", "outcome"],
    registry=REGISTRY,
)
PACKETS = Counter(
    "passerby_camera_lost_packets",
    "Packets that were damaged, or too late to be decoded.",
    ["camera", "cause"],
    registry=REGISTRY,
)
FAILURES = Counter(
    "passerby_camera_failures", "Connections that failed or ended.", ["camera"], registry=REGISTRY
)
QUEUED = Gauge("passerby_watch_queued_crops", "Crops that await the server.", registry=REGISTRY)
CROPS = Counter(
    "passerby_watch_crops", "Crops by what became of them.", ["status"], registry=REGISTRY
)
