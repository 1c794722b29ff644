from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from patchseek_cli import options


@click.command()
@click.argument("folder", type=options.FOLDER, required=False)
@options.data_option
@options.gateway_options
@options.generator_options
@options.plugin_option
@options.redis_option
@options.store_option
def command(folder: Path | None, **given: Any) -> None:
    """Run the gateway alone, with FOLDER as a collection. It needs Redis and workers."""
    from patchseek.broker import redis_url
    from patchseek.logs import configure_logging
    from patchseek.registry import Registry
    from patchseek_cli.hosting.data_folder import TOKEN_FILE, bind, owning
    from patchseek_gateway.server import run_gateway

    settings = options.settings_from(**given)
    redis_url(settings)
    configure_logging("gateway", settings.log_level)
    with owning(settings.data), suppress(KeyboardInterrupt):
        given_token = settings.token
        listener, address = bind(settings)
        click.echo(f"Patchseek is at {address.url}/", err=True)
        if settings.token != given_token:
            click.echo(
                f"Its token is {settings.token}, kept in {settings.data / TOKEN_FILE}", err=True
            )
        run_gateway(
            settings, Registry(settings.plugins), listener, folder, workers_are_starting=False
        )
