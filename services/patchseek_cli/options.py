"""Options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from patchseek.errors import PatchseekError

if TYPE_CHECKING:
    from patchseek.settings import Settings

FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


def parse_options(
    _context: click.Context, _parameter: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    """NAME=VALUE pairs. The plugin's own options model converts and checks the values."""
    if bad := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write NAME=VALUE, not {bad[0]!r}")
    return dict(pair.split("=", 1) for pair in pairs)


data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="The data folder, which holds indexes and marks.",
)
plugin_option = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="Load plugins from this Python file. May be repeated.",
)
model_dir_option = click.option(
    "--model-dir", type=FOLDER, help="Load the network from this folder and download nothing."
)
redis_option = click.option("--redis-url", help="Such as redis://:PASSWORD@HOST/0.")
root_option = click.option(
    "--root",
    "roots",
    multiple=True,
    type=FOLDER,
    help="Folders below this one may be added over HTTP, or linked to. May be repeated.",
)
store_option = click.option("--store-url", help="A folder or s3://BUCKET/PREFIX for blobs.")


def gateway_options(command: Any) -> Any:
    """Where the gateway listens, and what it may read."""
    command = root_option(command)
    command = click.option(
        "--port", type=click.IntRange(0, 65535), help="0 picks a free one.  [default: 8420]"
    )(command)
    return click.option(
        "--host", help="Any address but loopback requires a token.  [default: 127.0.0.1]"
    )(command)


def generator_options(command: Any) -> Any:
    """Adds --generator, --detail and --option, which `settings_from` understands."""
    command = click.option(
        "--option",
        "generator_options",
        multiple=True,
        metavar="NAME=VALUE",
        callback=parse_options,
        help="An option of the generator. May be repeated.",
    )(command)
    command = click.option(
        "--detail",
        type=click.Choice(["fast", "standard", "fine"]),
        help="Trade indexing time for small objects.  [default: standard]",
    )(command)
    return click.option("--generator", help="What describes the images.  [default: dino]")(command)


def settings_from(**given: Any) -> Settings:
    """Flags over the environment. Plugins read `Settings()`, so the result is exported to it."""
    import json
    import os

    from pydantic import ValidationError
    from pydantic_settings import SettingsError

    from patchseek.settings import Settings

    if detail := given.pop("detail", None):
        given["generator_options"] = given.get("generator_options", {}) | {"detail": detail}
    chosen = {name: value for name, value in given.items() if value not in (None, (), {})}
    try:
        settings = Settings(**chosen)
    except ValidationError as error:
        fault = error.errors()[0]
        raise PatchseekError(f"bad setting {fault['loc'][0]}: {fault['msg']}") from None
    except SettingsError as error:
        raise PatchseekError(f"{error}: write it as JSON") from None
    for name, value in settings.model_dump(mode="json", include=set(chosen)).items():
        text = value if isinstance(value, str) else json.dumps(value)
        os.environ[f"PATCHSEEK_{name.upper()}"] = text
    return settings
