"""Every service on one machine: what `serve` runs, and what `index` and `search` borrow."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from patchseek.registry import Registry
from patchseek.settings import Settings
from patchseek_cli.hosting import services
from patchseek_cli.hosting.data_folder import Address, bind, owning
from patchseek_cli.hosting.redis_server import await_redis, run_redis
from patchseek_cli.hosting.supervisor import Service, Supervisor

WORKER_KINDS = ("learner", "segmentation", "features")


@dataclass(frozen=True)
class Stack:
    """Call `supervisor.tend` whenever there is time to wait. The gateway refuses connections
    until it and the workers are up."""

    address: Address
    supervisor: Supervisor
    settings: Settings
    registry: Registry

    def start_workers(self, kind: str, processes: int | None = None) -> None:
        for service in services.worker_services(kind, self.settings, self.registry, processes):
            self.supervisor.start(service)


@contextmanager
def running_stack(settings: Settings, folder: Path | None, bare: bool = False) -> Iterator[Stack]:
    """A `bare` one is Redis and the gateway: the caller starts workers and fetches the model."""
    registry = Registry(settings.plugins)
    for problem in registry.problems.values():
        print(f"Warning: {problem}", file=sys.stderr)
    registry.learner(settings.learner)
    fetch = services.fetch_service(
        registry.generator(settings.generator, settings.generator_options)
    )
    with ExitStack() as held:
        held.enter_context(owning(settings.data))
        listener, address = bind(settings)
        held.enter_context(listener)
        private = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="patchseek-")))
        supervisor = held.enter_context(Supervisor(settings.log_level))
        socket_file = None if settings.redis_url else private / "redis.sock"
        if socket_file:
            settings.redis_url = f"unix://{socket_file}"
            supervisor.start(Service("Redis", partial(run_redis, socket_file)))
        if not bare:
            supervisor.complete(fetch)
        if socket_file:
            await_redis(socket_file)
        supervisor.start(services.gateway_service(settings, registry, listener, folder, not bare))
        stack = Stack(address, supervisor, settings, registry)
        for kind in () if bare else WORKER_KINDS:
            stack.start_workers(kind)
        yield stack
