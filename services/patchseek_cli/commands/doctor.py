from __future__ import annotations

from typing import Any

import click

from patchseek_cli import options


@click.command()
@options.data_option
@options.root_option
@options.store_option
@options.model_dir_option
@options.plugin_option
@click.option("--check", is_flag=True, help="Only report. This also works while serving.")
def command(check: bool, **given: Any) -> None:
    """Check the catalogue against the stored blobs, and rebuild what is missing or damaged.

    Marks, sessions and concepts are never changed. The exit status is 1 if a fault remains.
    """
    from patchseek_cli.hosting.repairing import clear_damage, examine, rebuild
    from patchseek_cli.hosting.reporting import printable

    settings = options.settings_from(**given).quieter()
    findings = examine(settings) if check else clear_damage(settings)
    faults = findings.faults()
    for fault in faults:
        click.echo(f"Found: {fault}.")
    if (faults or findings.has_waiting) and not check:
        faults = rebuild(settings, findings) + examine(settings).faults()
        for fault in faults:
            click.echo(f"Not repaired: {printable(fault)}.")
    if faults:
        raise SystemExit(1)
    click.echo("The data folder is sound.")
