from __future__ import annotations

from contextlib import suppress
from typing import Any

import click

from patchseek_cli import options


@click.command()
@click.argument("kind", type=click.Choice(["segmentation", "features", "learner"]))
@click.option("--processes", type=click.IntRange(1), help="[default: by the number of cores]")
@options.redis_option
@options.store_option
@options.data_option
@options.model_dir_option
@options.plugin_option
def command(kind: str, processes: int | None, **given: Any) -> None:
    """Run one kind of worker alone. It needs the gateway's Redis and store."""
    from patchseek.broker import redis_url
    from patchseek.logs import configure_logging
    from patchseek.registry import Registry
    from patchseek_cli.hosting.services import worker_services
    from patchseek_cli.hosting.supervisor import Supervisor

    settings = options.settings_from(**given)
    redis_url(settings)
    configure_logging("supervisor", settings.log_level)
    with suppress(KeyboardInterrupt), Supervisor(settings.log_level) as supervisor:
        for service in worker_services(kind, settings, Registry(settings.plugins), processes):
            supervisor.start(service)
        while True:
            supervisor.tend(0.5)
