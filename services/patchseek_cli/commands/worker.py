from __future__ import annotations

import socket
from contextlib import suppress
from typing import Any

import click

from patchseek.errors import PatchseekError
from patchseek_cli import options


@click.command()
@click.argument("kind", type=click.Choice(["segmentation", "features", "learner"]))
@click.option("--processes", type=click.IntRange(1), help="[default: by the number of cores]")
@click.option(
    "--check", is_flag=True, help="Start nothing. Fail unless this host's worker is taking jobs."
)
@options.redis_option
@options.store_option
@options.data_option
@options.model_dir_option
@options.plugin_option
def command(kind: str, processes: int | None, check: bool, **given: Any) -> None:
    """Run one kind of worker alone. It needs the gateway's Redis and store."""
    from patchseek.broker import redis_url
    from patchseek.logs import configure_logging
    from patchseek.registry import Registry
    from patchseek_cli.hosting.services import worker_services
    from patchseek_cli.hosting.supervisor import Supervisor

    settings = options.settings_from(**given)
    url = redis_url(settings)
    if check:
        _check(kind, url)
        return
    configure_logging("supervisor", settings.log_level)
    with suppress(KeyboardInterrupt), Supervisor(settings.log_level) as supervisor:
        for service in worker_services(kind, settings, Registry(settings.plugins), processes):
            supervisor.start(service)
        while True:
            supervisor.tend(0.5)


def _check(kind: str, url: str) -> None:
    """A heartbeat in Redis shows that the consumer's loop turns and that Redis is within reach."""
    from patchseek_gateway.bus import WORKER_OF, Bus

    host = socket.gethostname()
    here = {worker.kind for worker in Bus(url).workers() if worker.name.endswith(f"@{host}")}
    if any(role not in here for role, command in WORKER_OF.values() if command == kind):
        raise PatchseekError(f"no {kind} worker on {host} is taking jobs")
    click.echo("ok")
