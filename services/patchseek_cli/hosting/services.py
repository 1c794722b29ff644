"""The services, as the supervisor runs them. Each imports its own code, after the fork."""

from __future__ import annotations

import os
import socket
from functools import partial
from importlib import import_module
from pathlib import Path

from patchseek.generator import Generator
from patchseek.registry import Registry
from patchseek.settings import Settings
from patchseek.worker import Role, run_worker
from patchseek_cli.hosting.supervisor import Service


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _processes(role: Role) -> int:
    """Either stage may be the slow one, so each can use every core. Learners have a spare."""
    return {"ranker": min(max(cores() // 2, 2), 4), "builder": 2}.get(role.name, cores())


def worker_services(
    kind: str, settings: Settings, registry: Registry, processes: int | None = None
) -> list[Service]:
    roles: list[Role] = import_module(f"patchseek_{kind}.tasks").ROLES
    return [
        Service(
            f"worker {kind}" if len(roles) == 1 else f"worker {kind} {role.name}",
            partial(run_worker, role, settings, registry, processes or _processes(role)),
        )
        for role in roles
    ]


def gateway_service(
    settings: Settings,
    registry: Registry,
    listener: socket.socket,
    folder: Path | None,
    workers_are_starting: bool,
) -> Service:
    def run() -> None:
        from patchseek_gateway.server import run_gateway

        run_gateway(settings, registry, listener, folder, workers_are_starting)

    return Service("gateway", run, graceful=True)


def fetch_service(generator: Generator) -> Service:
    return Service(f"fetching the model of {generator}", generator.fetch)
