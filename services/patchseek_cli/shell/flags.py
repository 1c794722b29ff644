"""The options of the commands that talk to a gateway."""

from __future__ import annotations

from typing import Any

import click

from patchseek_cli import options

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def connection_options(command: Any) -> Any:
    """Which gateway to use, or how to start one."""
    for option in (
        options.model_dir_option,
        options.plugin_option,
        click.option("--token", help="The token of the gateway at --url."),
        click.option("--url", help="Use the gateway at this address, and no data folder."),
        options.data_option,
    ):
        command = option(command)
    return command
