"""What /metrics reports."""

from prometheus_client import Counter, Gauge, Histogram

IMAGES_INDEXED = Counter("patchseek_images_indexed", "Images that came back from the workers")
IMAGES_PER_SECOND = Gauge("patchseek_images_per_second", "The recent rate of indexing")
QUEUE_DEPTH = Gauge("patchseek_queue_depth", "Jobs waiting in Redis", ["stage"])
IMAGES_WAITING = Gauge("patchseek_images_waiting", "Images that the ledger has yet to index")
WORKER_PROCESSES = Gauge("patchseek_worker_processes", "Live worker processes", ["kind"])
ROUND_SECONDS = Histogram(
    "patchseek_round_seconds",
    "The time to answer a request for results",
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
)
