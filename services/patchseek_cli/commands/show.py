"""`patchseek show`."""

from __future__ import annotations

from itertools import count
from pathlib import Path
from typing import Any

import click

from patchseek.errors import PatchseekError
from patchseek_cli import options

DISPLAY_SIZE = 960


@click.command("show")
@click.argument("image", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .png, .jpg, .svg or .pdf file to write.  [default: a new PNG in this folder]",
)
@options.generator_options
@options.plugin_option
@options.model_dir_option
def command(image: Path, out: Path | None, **given: Any) -> None:
    """Draw a generator's regions on IMAGE, and print the path of the drawing.

    For imabag, the drawing shows its five stages side by side.
    """
    settings = options.settings_from(**given)

    from patchseek.contract import check_bag
    from patchseek.registry import Registry
    from patchseek_cli.research import drawing
    from patchseek_cli.research.figures import read_named

    generator = Registry(settings.plugins).generator(settings.generator, settings.generator_options)
    out = out or _unused_name(f"{image.stem}-{generator.name}")
    if out.suffix.lower() not in (".png", ".jpg", ".jpeg", ".svg", ".pdf"):
        raise PatchseekError("--out must end in .png, .jpg, .svg or .pdf")
    if out.exists() and out.samefile(image):
        raise PatchseekError("--out is the image itself: choose another name")
    picture, display = read_named(image, generator.working_size), read_named(image, DISPLAY_SIZE)
    generator.fetch()
    if stages := getattr(generator, "stages", None):
        figure = drawing.draw_stages(display, stages(picture))
    else:
        figure = drawing.draw_regions(display, check_bag(generator.generate(picture)))
    try:
        figure.savefig(out)
    except OSError as error:
        raise PatchseekError(f"cannot write {out}: {error.strerror}") from None
    click.echo(out)


def _unused_name(stem: str) -> Path:
    names = (Path(f"{stem}-{number}.png" if number > 1 else f"{stem}.png") for number in count(1))
    return next(name for name in names if not name.exists())
