"""One HTML page that needs no other file and runs no script."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from html import escape

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from patchseek.bags import Array
from patchseek_cli.research import summary
from patchseek_cli.research.measures import RECALLS
from patchseek_cli.research.results import Experiment

MOST_CLASS_CURVES = 15
PANELS_ACROSS = 4
HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 2px solid #222 }
table { border-collapse: collapse; margin: 1.2rem 0; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600 }
th, td { padding: .25rem .8rem; border-bottom: 1px solid #ddd; text-align: right }
td { white-space: nowrap } th { font-weight: 500 } thead { background: #f3f3f3 }
th:first-child { text-align: left } summary { cursor: pointer; margin: .6rem 0 }
img { max-width: 100% } div { overflow-x: auto } li { overflow-wrap: anywhere }
</style>
"""
LEGEND = (
    "Cells give a mean and half its 95% interval. Every method had the same draws, so a paired "
    "difference whose interval leaves out 0 is unlikely to be luck of the draw. Times for cached "
    "bags date from the run that made them."
)


def html_report(title: str, notes: Sequence[str], experiments: Sequence[Experiment]) -> str:
    parts = [HEAD, _tag("title", title), "<main>", _tag("h1", title)]
    parts += [_tag("p", text) for text in (LEGEND, *notes)]
    for experiment in experiments:
        parts += _section(experiment)
    return "\n".join([*parts, "</main></html>"])


def _section(experiment: Experiment) -> Iterator[str]:
    yield _tag("h2", experiment.name) + _tag("p", experiment.description)
    yield from map(_table, [*summary.score_tables(experiment), summary.time_table(experiment)])
    titles = list(experiment.outcomes[0].trials[0].curves)
    everything = np.arange(len(experiment.outcomes[0].trials))
    if titles:
        yield _curves(experiment, [(title, title, everything) for title in titles])
    if paired := summary.score_tables(experiment, paired=True):
        yield _folded("Paired differences", "".join(map(_table, paired)))
    if by_class := summary.class_tables(experiment):
        groups = list(summary.groups_of(experiment).items())[:MOST_CLASS_CURVES]
        panels = [(f"{group[:24]}: {t}", t, members) for group, members in groups for t in titles]
        yield _folded("By class", _table(by_class[0]) + _curves(experiment, panels))
    settings = [_tag("li", outcome.settings) for outcome in experiment.outcomes if outcome.settings]
    yield _folded("Settings", f"<ul>{''.join(settings)}</ul>")


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def _folded(title: str, html: str) -> str:
    return f"<details>{_tag('summary', title)}{html}</details>"


def _table(table: summary.Table) -> str:
    head = "".join(_tag("th", cell) for cell in table.header)
    body = "".join(
        f"<tr>{_tag('th', row[0])}{''.join(_tag('td', cell) for cell in row[1:])}</tr>"
        for row in table.rows
    )
    caption = _tag("caption", table.title)
    return f"<div><table>{caption}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"


# Text is left for the browser to draw, in any script, and a $ in a class name is no formula.
@rc_context({"svg.fonttype": "none", "text.parse_math": False, "svg.hashsalt": "patchseek"})
def _curves(experiment: Experiment, panels: Sequence[tuple[str, str, Array]]) -> str:
    """A panel for each (heading, curve's title, trials to average), with a line per method."""
    across, down = min(len(panels), PANELS_ACROSS), -(-len(panels) // PANELS_ACROSS)
    figure = Figure((3.6 * across, 3.2 * down))
    figure.subplots_adjust(hspace=0.4, wspace=0.25)
    for place, (heading, title, members) in enumerate(panels):
        axes = figure.add_subplot(down, across, place + 1, xlim=(0, 1), ylim=(0, 1.02))
        printable = "".join(letter if letter.isprintable() else "?" for letter in heading)
        axes.set(title=printable, xlabel="Recall", ylabel="Precision")
        for number, outcome in enumerate(experiment.outcomes):
            curve = np.mean([outcome.trials[member].curves[title] for member in members], axis=0)
            axes.plot(RECALLS, curve, ("-", "--", "-.")[number % 3], label=outcome.method)
        if place == across - 1:
            axes.legend(loc="upper left", bbox_to_anchor=(1.02, 1), frameon=False)
    drawing = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(drawing, format="svg", bbox_inches="tight", metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"
    return f'<img alt="Precision against recall for each method" src="{source}">'
