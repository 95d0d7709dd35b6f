"""Prometheus metrics of one node. No label holds a name or an id."""

import logging
from collections.abc import Callable

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from brigade_mcp.relay.node import Node

log = logging.getLogger(__name__)


class Metrics:
    """The figures that /metrics shows."""

    def __init__(self, node: Node) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._seconds = Histogram(
            "brigade_request_seconds",
            "Time to answer a request.",
            labelnames=["route"],
            registry=self._registry,
        )
        self._errors = Counter(
            "brigade_errors",
            "Requests refused or failed.",
            labelnames=["route", "code"],
            registry=self._registry,
        )
        streams = Gauge("brigade_streams", "Open event streams.", registry=self._registry)
        streams.set_function(lambda: len(node.tickets))

    def timer(self, route: str) -> Callable[[float], None]:
        """A function that records the seconds of one answer. At debug level it also logs them."""
        observe = self._seconds.labels(route).observe
        if not log.isEnabledFor(logging.DEBUG):
            return observe

        def observe_and_log(seconds: float) -> None:
            observe(seconds)
            fields = {"route": route, "ms": round(seconds * 1000, 2)}
            log.debug("answered", extra={"fields": fields})

        return observe_and_log

    def count_error(self, route: str, code: str) -> None:
        self._errors.labels(route, code).inc()

    def render(self) -> bytes:
        return generate_latest(self._registry)
