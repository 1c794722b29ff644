from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from patchseek_cli import options


@click.command()
@click.argument("folder", type=options.FOLDER, required=False)
@options.data_option
@options.gateway_options
@options.generator_options
@options.model_dir_option
@options.plugin_option
@options.redis_option
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def command(folder: Path | None, no_browser: bool, **given: Any) -> None:
    """Index FOLDER and serve the page and the HTTP API until Ctrl-C.

    Without FOLDER it serves the collections that the data folder already has.
    """
    from patchseek_cli.hosting.serving import serve

    serve(options.settings_from(**given).quieter(), folder, open_browser=not no_browser)
