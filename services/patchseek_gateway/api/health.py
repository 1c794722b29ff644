"""Probes and metrics for operators. They lie outside /api/v1."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress

from apiflask import APIBlueprint, FileSchema
from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from sqlalchemy import select

from patchseek_gateway import metrics
from patchseek_gateway.api.common import gateway
from patchseek_gateway.bus import WORKER_OF
from patchseek_gateway.catalogue.tables import collections
from patchseek_gateway.refusals import Unavailable

routes = APIBlueprint("health", __name__)


class Health(BaseModel):
    status: str


@routes.get("/healthz")
@routes.output(Health)
def healthz() -> dict[str, str]:
    """Whether the gateway answers."""
    return {"status": "ok"}


@routes.get("/readyz")
@routes.output(Health)
def readyz() -> dict[str, str]:
    """Whether Redis and a worker of every kind are there."""
    if missing := gateway().bus.missing_workers():
        raise Unavailable(f"no worker is running for: {', '.join(missing)}")
    return {"status": "ok"}


@routes.get("/metrics")
@routes.output(FileSchema(type="string", format="binary"), content_type="text/plain")
def get_metrics() -> Response:
    """Metrics in Prometheus's text format."""
    with gateway().database.reading() as connection:
        listed = connection.execute(select(collections)).all()
    # A collection that is just being added has no scanner yet.
    followed = [row for row in listed if row.key in gateway().scanners]
    states = [one for row in followed for one in gateway().progress.of_collection(row)["indexes"]]
    metrics.IMAGES_WAITING.set(sum(state["waiting"] for state in states))
    metrics.IMAGES_PER_SECOND.set(sum(state["rate"] for state in states))
    processes: Counter[str] = Counter()
    depths: Counter[str] = Counter()
    with suppress(Unavailable):
        for queue, depth in gateway().bus.queue_depths().items():
            depths[queue.split(".")[1]] += depth
        for worker in gateway().bus.workers():
            processes[worker.kind] += worker.processes
    for stage, (kind, _) in WORKER_OF.items():
        metrics.QUEUE_DEPTH.labels(stage).set(depths[stage])
        metrics.WORKER_PROCESSES.labels(kind).set(processes[kind])
    return Response(generate_latest(), content_type=CONTENT_TYPE_LATEST)
