"""What the service tells Prometheus. No label comes from a request's contents."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "cascade_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "cascade_request_seconds", "Time to answer.", ["route"], registry=registry
        )
        self.notes = Counter("cascade_notes", "Notes answered.", registry=registry)
        self.outside = Counter(
            "cascade_outside_notes", "Notes that were outside the model.", registry=registry
        )
        self.batch_notes = Histogram(
            "cascade_batch_notes",
            "Notes scored together.",
            buckets=[2**power for power in range(11)],
            registry=registry,
        )
        self.waiting = Gauge("cascade_waiting_notes", "Load in the queue.", registry=registry)
        self.model = Info("cascade_model", "The model that answers.", registry=registry)
