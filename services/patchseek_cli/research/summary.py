"""An experiment as tables to read and rows to load elsewhere."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from patchseek.bags import Array
from patchseek.tables import write_table
from patchseek_cli.research.measures import mean_and_spread
from patchseek_cli.research.results import Experiment, Measure

STAGE_UNITS = {"Generate": "an image", "Segment": "an image", "Prepare": "once"}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        lines = [[self.title, *self.header[1:]], *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def measures_of(experiment: Experiment) -> list[Measure]:
    return list(experiment.outcomes[0].trials[0].scores)


def score_tables(experiment: Experiment, paired: bool = False) -> list[Table]:
    """Means with 95% intervals; or, `paired`, each method's differences from the first."""
    columns = defaultdict(list)
    for title, column in measures_of(experiment):
        columns[title].append(column)
    first, tables = experiment.outcomes[0], []
    for title, names in columns.items():
        rows = []
        for outcome in experiment.outcomes[paired:]:
            cells = []
            for name in names:
                values = outcome.values((title, name)) - (
                    first.values((title, name)) if paired else 0
                )
                mean, _, margin = mean_and_spread(values)
                cells.append(_cell(mean, margin, "+" if paired else ""))
            rows.append([outcome.method, *cells])
        heading = f"{title}, less {first.method}" if paired else title
        tables.append(Table(heading, ["Method", *names], rows))
    return [table for table in tables if table.rows]


def class_tables(experiment: Experiment) -> list[Table]:
    if experiment.headline is None:
        return []
    columns = [outcome.values(experiment.headline) for outcome in experiment.outcomes]
    rows = [
        [group, *(_cell(*mean_and_spread(values[members])[:2]) for values in columns)]
        for group, members in groups_of(experiment).items()
    ]
    title = f"By class: {', '.join(experiment.headline)} (mean ± standard deviation)"
    return [Table(title, ["Class", *(outcome.method for outcome in experiment.outcomes)], rows)]


def time_table(experiment: Experiment) -> Table:
    stages = list(experiment.outcomes[0].seconds)
    rows = [
        [outcome.method, *(f"{1000 * np.median(outcome.seconds[s]):.2f}" for s in stages)]
        for outcome in experiment.outcomes
        if outcome.seconds
    ]
    header = [f"{stage}, {STAGE_UNITS.get(stage, 'a round')}" for stage in stages]
    return Table("Median milliseconds", ["Method", *header], rows)


def groups_of(experiment: Experiment) -> dict[str, Array]:
    """The positions of each class's trials."""
    groups = defaultdict(list)
    for position, trial in enumerate(experiment.outcomes[0].trials):
        if trial.group:
            groups[trial.group].append(position)
    return {group: np.array(positions) for group, positions in groups.items()}


def csv_files(experiments: Sequence[Experiment]) -> dict[str, bytes]:
    key = ["experiment", "method", "class", "table", "column"]
    summary = ["trials", "mean", "deviation", "margin", "difference", "difference_margin"]
    outcomes = [(one.name, outcome) for one in experiments for outcome in one.outcomes]
    trials = (
        [name, outcome.method, trial.group, *measure, trial.name, _number(value)]
        for name, outcome in outcomes
        for trial in outcome.trials
        for measure, value in trial.scores.items()
    )
    times = (
        [name, outcome.method, stage, _number(1000 * np.median(seconds)), outcome.settings]
        for name, outcome in outcomes
        for stage, seconds in outcome.seconds.items()
    )
    return {
        "summary.csv": write_table(key + summary, (r for e in experiments for r in _summary(e))),
        "trials.csv": write_table([*key, "trial", "value"], trials),
        "times.csv": write_table([*key[:2], "stage", "median_ms", "settings"], times),
    }


def _summary(experiment: Experiment) -> Iterator[list[object]]:
    """A row for all trials, with no class, and one for each class."""
    groups = {"": np.arange(len(experiment.outcomes[0].trials))} | groups_of(experiment)
    for measure in measures_of(experiment):
        first = experiment.outcomes[0].values(measure)
        for outcome in experiment.outcomes:
            values = outcome.values(measure)
            for group, members in groups.items():
                own = values[members]
                difference, _, margin = mean_and_spread(own - first[members])
                numbers = map(_number, [*mean_and_spread(own), difference, margin])
                count = np.count_nonzero(~np.isnan(own))
                yield [experiment.name, outcome.method, group, *measure, count, *numbers]


def _number(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 5)


def _cell(mean: float, spread: float, sign: str = "") -> str:
    if np.isnan(mean):
        return "none left"
    return f"{mean:{sign}.3f}" + ("" if np.isnan(spread) else f" ± {spread:.3f}")
