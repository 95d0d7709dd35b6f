"""Routes for whoever runs the relay: liveness, readiness, metrics and the API's description."""

import hmac

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from brigade_mcp import __version__
from brigade_mcp.relay.http import openapi
from brigade_mcp.relay.http.metrics import Metrics
from brigade_mcp.relay.node import Node
from brigade_mcp.relay.services import meta
from brigade_mcp.wire.errors import NotFound, Unauthenticated


def operation_routes(node: Node, metrics: Metrics, metrics_token: str | None) -> list[Route]:
    async def health(request: Request) -> Response:
        return JSONResponse({"status": "ok", "version": __version__})

    async def ready(request: Request) -> Response:
        # Only a write shows that the disk is full.
        await node.store.write(lambda tx: meta.put(tx, "probed_at", str(tx.now)))
        return JSONResponse({"status": "ready"})

    async def show_metrics(request: Request) -> Response:
        if not metrics_token:
            raise NotFound("Metrics are off. Start the relay with BRIGADE_METRICS_TOKEN set.")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(token.strip().encode(), metrics_token.encode())
        if scheme.lower() != "bearer" or not is_right:
            raise Unauthenticated("Send the relay's metrics token as a bearer token.")
        return Response(metrics.render(), media_type="text/plain; version=0.0.4")

    async def describe(request: Request) -> Response:
        return Response(openapi.document(), media_type="application/json")

    return [
        Route("/healthz", health),
        Route("/readyz", ready),
        Route("/metrics", show_metrics),
        Route("/openapi.json", describe),
    ]
