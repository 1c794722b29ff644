"""`patchseek eval`."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from patchseek.errors import PatchseekError
from patchseek_cli import options

if TYPE_CHECKING:
    from patchseek_cli.research.experiments import Plan
    from patchseek_cli.research.methods import Method
    from patchseek_cli.research.results import Experiment

Names = Sequence[str]
_IMABAG_PAPER = ["imabag", "sbn", "yang"], ["diverse-density"]
# Each protocol's generators and learners, for when none are named.
DEFAULTS: dict[str, tuple[Names, Names]] = {
    "5p5n": _IMABAG_PAPER,
    "10p10n": _IMABAG_PAPER,
    "feedback": (["random-walk"], ["diffusion", "nearest-neighbour:feedback=false"]),
    "masks": (["random-walk", "random-walk:by_contrast=true,smoothing=8", "normalised-cut"], []),
    "bags": ([], ["diverse-density", "em-dd", "mi-svm"]),
}
RETRIEVAL = ("5p5n", "10p10n", "feedback")


def _count_option(name: str, default: int, least: int, most: int, text: str) -> Any:
    return click.option(
        name, default=default, type=click.IntRange(least, most), show_default=True, help=text
    )


@click.command("eval")
@click.argument("path", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option(
    "--protocol",
    "protocols",
    multiple=True,
    type=click.Choice(list(DEFAULTS)),
    help="May be repeated.  [default: all that suit PATH]",
)
@click.option("--generator", "generators", multiple=True, help="Tried with every --learner.")
@click.option("--learner", "learners", multiple=True, help="Tried with every --generator.")
@click.option("--method", "pairs", multiple=True, metavar="GENERATOR+LEARNER", help="One pair.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the report and CSV files.  [default: a new one here]",
)
@_count_option("--seed", 0, 0, 2**32, "Seeds every split and draw.")
@_count_option("--runs", 10, 1, 1000, "5p5n and 10p10n: draws per class.")
@_count_option("--shown", 100, 1, 10**6, "5p5n and 10p10n: results that count.")
@_count_option("--queries", 120, 1, 10**5, "feedback: queries, from 1 to 20 a class.")
@_count_option("--rounds", 3, 0, 50, "feedback: rounds of marks.")
@click.option(
    "--fresh", is_flag=True, help="feedback: show unmarked images only, as the page does."
)
@_count_option("--folds", 10, 2, 100, "bags: folds of cross-validation.")
@options.plugin_option
@options.model_dir_option
def command(
    path: Path,
    protocols: Names,
    generators: Names,
    learners: Names,
    pairs: Names,
    out: Path | None,
    plugins: Sequence[Path],
    model_dir: Path | None,
    **plan: Any,
) -> None:
    """Compare methods on labelled data, and write CSV files and an HTML report.

    PATH is a folder with a folder per class or with a labels.csv; a CSV file with the columns
    file and label; a folder with images/ and masks/; or .npz files of ready bags.

    Name a generator or learner as NAME or NAME:OPTION=VALUE,OPTION=VALUE, and repeat the flag to
    compare several. Each is compared with the first. By default the papers' methods are run.
    """
    settings = options.settings_from(plugins=plugins, model_dir=model_dir)

    from patchseek.registry import Registry
    from patchseek_cli.research import methods, report, summary
    from patchseek_cli.research.experiments import Plan

    registry, named = Registry(settings.plugins), list(map(methods.split_method, pairs))
    chosen = {
        protocol: methods.methods_of(registry, _pairs(protocol, generators, learners, named))
        for protocol in protocols or _suitable(path)
    }
    out = out or Path(time.strftime("eval-%Y%m%d-%H%M%S"))
    notes, experiments = [f"Seed {plan['seed']}."], []
    for experiment in _run(path, chosen, Plan(**plan), settings.cache / "eval", notes):
        experiments.append(experiment)
        click.echo(f"## {experiment.name}\n\n{experiment.description}\n")
        # The paired table for the headline alone; the report has them all.
        headline = experiment.headline[0] if experiment.headline else ""
        paired = summary.score_tables(experiment, paired=True)
        tables = summary.score_tables(experiment)
        tables += [table for table in paired if table.title.startswith(headline)]
        for table in [*tables, summary.time_table(experiment)]:
            click.echo(table.markdown() + "\n")
    page = report.html_report(f"Evaluation of {path.name}", notes, experiments)
    files = summary.csv_files(experiments) | {"report.html": page.encode(errors="replace")}
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (out / name).write_bytes(content)
    except OSError as error:
        raise PatchseekError(f"cannot write to {out}: {error.strerror}") from None
    click.echo(f"Report: {out / 'report.html'}")


def _suitable(path: Path) -> Names:
    from patchseek_cli.research import datasets

    if (path / "labels.csv").is_file():
        return RETRIEVAL
    if datasets.has_masks(path):
        return ["masks"]
    return ["bags"] if datasets.bag_files(path) else RETRIEVAL


def _pairs(
    protocol: str, generators: Names, learners: Names, named: Sequence[tuple[str, str]]
) -> list[tuple[str, str]]:
    usual_generators, usual_learners = DEFAULTS[protocol]
    if not usual_learners and (learners or named):
        raise PatchseekError("masks compares generators alone: name them with --generator")
    if not usual_generators and (generators or named):
        raise PatchseekError("ready bags need no generator: name learners with --learner")
    if named and not (generators or learners):
        return list(named)
    crossed = product(generators or usual_generators or [""], learners or usual_learners or [""])
    return [*crossed, *named]


def _run(
    path: Path, chosen: dict[str, list[Method]], plan: Plan, cache: Path, notes: list[str]
) -> Iterator[Experiment]:
    """Adds to `notes` what was left out. A protocol that lacks images spoils only itself."""
    from patchseek_cli.research import datasets, experiments
    from patchseek_cli.research.retrieval import TooFewImagesError

    def note(text: str) -> None:
        notes.append(text)
        click.echo(text, err=True)

    if "masks" in chosen:
        yield experiments.segmentation(path, chosen["masks"])
    if "bags" in chosen:
        if not (files := datasets.bag_files(path)):
            raise PatchseekError(f"there is no .npz file of ready bags at {path}")
        yield from (experiments.cross_validation(file, chosen["bags"], plan) for file in files)
    retrieval = {protocol: chosen[protocol] for protocol in chosen if protocol in RETRIEVAL}
    if not retrieval:
        return
    methods = [method for some in retrieval.values() for method in some]
    collection = experiments.Collection(path, methods, cache, plan.seed)
    for text in collection.notes:
        note(text)
    skipped = 0
    for protocol, some in retrieval.items():
        try:
            yield collection.experiment(protocol, some, plan)
        except TooFewImagesError as error:
            if (skipped := skipped + 1) == len(chosen):
                raise
            note(f"Skipped: {error}.")
