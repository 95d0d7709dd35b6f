"""Prometheus metrics of one node. No label holds a name or an id."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from brigade_mcp.relay.node import Node


class Metrics:
    def __init__(self, node: Node) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.seconds = Histogram(
            "brigade_request_seconds", "Time to answer a request.", ["route"], registry=registry
        )
        self.errors = Counter(
            "brigade_errors", "Requests refused or failed.", ["route", "code"], registry=registry
        )
        Gauge("brigade_streams", "Open event streams.", registry=registry).set_function(
            lambda: len(node.tickets)
        )

    def render(self) -> bytes:
        return generate_latest(self._registry)
