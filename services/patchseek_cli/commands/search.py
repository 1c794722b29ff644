"""`patchseek search`."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from patchseek.errors import PatchseekError
from patchseek_cli import options
from patchseek_cli.shell import flags, output
from patchseek_cli.shell.indexing import bring_up_to_date, local_folder, require_source

if TYPE_CHECKING:
    from patchseek.client import Boxed, Image, Result, Status
    from patchseek_cli.hosting.connection import Connection

_WITH_BOX = re.compile(r"(.+)@\s*((?:\d+(?:\.\d*)?\s*,\s*){3}\d+(?:\.\d*)?)\s*", re.DOTALL)


@dataclass(frozen=True)
class Example:
    file: Path
    box: list[float] | None


def _parse_examples(context: click.Context, _: object, typed: Sequence[str]) -> list[Example]:
    folder = local_folder(context.params.get("folder", ""))
    examples = []
    for text in typed:
        readings: list[tuple[str, list[float] | None]] = [(text, None)]
        if match := _WITH_BOX.fullmatch(text):
            readings.append((match[1], [float(side) for side in match[2].split(",")]))
        places = [Path(), *filter(None, [folder])]
        candidates = (Example(place / name, box) for place in places for name, box in readings)
        example = next((one for one in candidates if os.path.isfile(one.file)), None)  # noqa: PTH113
        if example is None:
            raise click.BadParameter(f"{text!r} is not a file, nor FILE@X0,Y0,X1,Y1")
        examples.append(example)
    return examples


def _example_option(name: str, text: str, required: bool = False) -> Any:
    return click.option(
        name,
        multiple=True,
        required=required,
        metavar="FILE[@BOX]",
        callback=_parse_examples,
        help=f"{text} May be repeated.",
    )


@click.command()
@click.argument("folder", is_eager=True)
@_example_option("--like", "An image that shows what you mean.", required=True)
@_example_option("--unlike", "An image that does not.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1),
    default=20,
    show_default=True,
    help="How many to print.",
)
@click.option("--all", "everything", is_flag=True, help="Print the whole ranking.")
@click.option("-0", "--null", is_flag=True, help="End each path with NUL, for xargs -0.")
@flags.json_option
@click.option(
    "--save", metavar="NAME", help="Keep the search as a session, for the page or export."
)
@click.option("--learner", help="What ranks the images.  [default: auto]")
@click.option(
    "--learner-option",
    "learner_options",
    multiple=True,
    metavar="NAME=VALUE",
    callback=options.parse_options,
    help="An option of the learner. May be repeated.",
)
@options.generator_options
@flags.connection_options
def command(
    folder: str,
    like: list[Example],
    unlike: list[Example],
    limit: int,
    everything: bool,
    null: bool,
    as_json: bool,
    save: str | None,
    learner_options: dict[str, str],
    **given: Any,
) -> None:
    """Print the images in FOLDER that are most like your examples, best first.

    New files are indexed first. An example may lie anywhere; a relative path is looked for here,
    then in FOLDER. Add @X0,Y0,X1,Y1 to it, in pixels, to mean that part alone.
    """
    from patchseek_cli.hosting.connection import connect

    if null and as_json:
        raise click.UsageError("choose either --null or --json")
    settings = options.settings_from(**given)
    require_source(settings, folder)
    root, workers = local_folder(folder), ["learner"]
    # Those that will surely be needed start beside the gateway, and not after it.
    if root and any(
        one.box or not one.file.resolve().is_relative_to(root) for one in like + unlike
    ):
        workers += ["segmentation", "features"]
    with connect(settings, workers, root) as connection, ExitStack() as tidy:
        collection, progress = bring_up_to_date(connection, settings, folder, make_default=False)
        if not progress.indexed:
            reason = next(
                (f": {p.path}: {p.reason}" for p in collection.problems(progress.generator, 1)), ""
            )
            raise PatchseekError(f"no image in {folder} could be indexed{reason}")
        resolve = partial(_resolve, connection, tidy, collection.status())
        yes, no = list(map(resolve, like)), list(map(resolve, unlike))
        if {image.id for image, _ in yes} & {image.id for image, _ in no}:
            raise PatchseekError("the same image is given for both --like and --unlike")
        session = collection.search(
            [example for _, example in yes],
            [example for _, example in no],
            name=save,
            generator=progress.generator,
            generator_options=progress.generator_options,
            learner=settings.learner if "learner" in settings.model_fields_set else None,
            learner_options=learner_options or None,
        )
        tidy.callback(session.delete)
        results = session.results(None if everything else limit, outlines=False)
        if save:
            tidy.pop_all()
            output.warn(f"Saved as session {session.id}")
    if as_json:
        output.emit_json([_described(result) for result in results])
    else:
        _print_paths([str(result.file) for result in results if result.file], null)


def _resolve(
    connection: Connection, tidy: ExitStack, status: Status, example: Example
) -> tuple[Image, Image | Boxed]:
    """The example's image, and the example as the client takes it."""
    from patchseek.client import Boxed

    images = connection.client.images
    image = images.find(example.file)
    # Anything but a whole image of this collection has yet to be described.
    is_indexed = image and image.file and image.file.is_relative_to(status.folder)
    if example.box or not is_indexed or status.failed:
        connection.start_workers("segmentation", "features")
        connection.await_services()
    if image is None:
        image = images.upload(example.file)
        tidy.callback(_forget, connection, image)
    return image, Boxed(image, example.box) if example.box else image


def _forget(connection: Connection, image: Image) -> None:
    from patchseek.client import ApiError

    with suppress(ApiError):  # Somebody else has begun to use it.
        connection.client.images.forget(image)


def _described(result: Result) -> dict[str, Any]:
    shown = result.model_dump(include={"id", "score", "box", "width", "height", "paths"})
    return {"path": result.file and str(result.file)} | shown


def _print_paths(paths: list[str], null: bool) -> None:
    if null:
        output.emit(os.fsencode(path) + b"\0" for path in paths)
    elif sys.stdout.isatty():
        output.emit_lines(paths)
    else:
        # The next program would take such a path for two.
        output.warn(*(f"Left out, as it needs --null: {path}" for path in paths if "\n" in path))
        output.emit(os.fsencode(path) + b"\n" for path in paths if "\n" not in path)
