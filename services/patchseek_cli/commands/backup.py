from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from patchseek.errors import PatchseekError
from patchseek_cli import options


@click.command()
@click.argument("target", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
@options.data_option
@options.store_option
def command(target: Path, **given: Any) -> None:
    """Copy marks, sessions, concepts and uploads to the new folder TARGET, also while serving.

    To restore, use a copy of TARGET as the data folder. Its indexes are built again.
    """
    from sqlite3 import Error as SqliteError

    from patchseek_gateway.catalogue.database import require_catalogue
    from patchseek_gateway.upkeep.backup import back_up

    settings = options.settings_from(**given)
    require_catalogue(settings.data)
    try:
        counts = back_up(settings, target)
    except (OSError, SqliteError) as error:
        raise PatchseekError(f"no backup was made: {error}") from error
    click.echo(f"{target} holds " + ", ".join(f"{n:,} {what}" for what, n in counts.items()) + ".")
