"""Routes for whoever runs the relay: liveness, readiness, metrics and the API's description."""

import hmac

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from brigade_mcp import __version__
from brigade_mcp.relay.http import openapi
from brigade_mcp.relay.http.codec import failure
from brigade_mcp.relay.http.gate import bearer_token
from brigade_mcp.relay.http.metrics import Metrics
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import meta
from brigade_mcp.wire.errors import BrigadeError, NotFound, Unauthenticated


def operation_routes(node: Node, metrics: Metrics, metrics_token: str | None) -> list[Route]:
    async def health(request: Request) -> Response:
        return JSONResponse({"status": "ok", "version": __version__})

    async def ready(request: Request) -> Response:
        try:
            await node.store.write(
                lambda tx: meta.put(tx, "probed_at", str(tx.now))
            )  # only a write shows a full disk
        except BrigadeError as error:
            return failure(error)
        return JSONResponse({"status": "ready"})

    async def show_metrics(request: Request) -> Response:
        if not metrics_token:
            return failure(
                NotFound("Metrics are off. Start the relay with BRIGADE_METRICS_TOKEN set.")
            )
        if not hmac.compare_digest(bearer_token(request.scope).encode(), metrics_token.encode()):
            return failure(Unauthenticated("Send the relay's metrics token as a bearer token."))
        return Response(metrics.render(), media_type="text/plain; version=0.0.4")

    async def describe(request: Request) -> Response:
        return JSONResponse(openapi.document())

    paths = {
        "/healthz": health,
        "/readyz": ready,
        "/metrics": show_metrics,
        "/openapi.json": describe,
    }
    return [Route(path, handler) for path, handler in paths.items()]
