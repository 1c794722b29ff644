from __future__ import annotations

from typing import Any

import click

from patchseek.errors import PatchseekError
from patchseek_cli import options


@click.command()
@options.data_option
@options.gateway_options
@options.generator_options
@options.model_dir_option
@click.option(
    "--count",
    type=click.IntRange(1, 9999),
    default=300,
    show_default=True,
    help="How many pictures to make.",
)
@click.option("--no-browser", is_flag=True, help="Do not open the page.")
def command(count: int, no_browser: bool, **given: Any) -> None:
    """Make a small collection from scikit-image's sample pictures, and serve it until Ctrl-C.

    The pictures go to the cache folder. So do the demo's index and marks, unless a data folder is
    named, which keeps them apart from your own collections.
    """
    from patchseek_cli.demo_pictures import paint_collection
    from patchseek_cli.hosting.serving import serve

    settings = options.settings_from(**given)
    if "data" not in settings.model_fields_set:
        settings = options.settings_from(**given | {"data": settings.cache / "demo-data"})
    folder = settings.cache.resolve() / "demo"
    click.echo(f"Painting {count} pictures in {folder}", err=True)
    try:
        paint_collection(folder, count)
    except OSError as error:
        raise PatchseekError(f"cannot make the demo's pictures: {error}") from None
    click.echo("Open one with a cup or a cat in it, drag a box around that, and search.", err=True)
    serve(settings.quieter(), folder, open_browser=not no_browser)
