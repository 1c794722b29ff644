"""The two papers' retrieval protocols. Draws are made once, and every method gets the same."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from patchseek import PatchseekError
from patchseek.bags import Array
from patchseek_cli.research.measures import average_precision, precision_curve
from patchseek_cli.research.results import Measure, Trial

POOL_PER_CLASS = 20
PAGE = 16
MOST_QUERIES_PER_CLASS = 20

Scorer = Callable[[Mapping[int, bool]], Array]


class TooFewImagesError(PatchseekError):
    """The classes are too small for a protocol."""


@dataclass(frozen=True)
class Draw:
    """Marks from the training pool, and the rows to rank, as in the ImaBag paper."""

    label: str
    run: int
    marks: dict[int, bool]
    tested: Array
    relevant: Array
    shown: int

    def play(self, score: Scorer) -> Trial:
        order = self.tested[np.argsort(-score(self.marks)[self.tested], kind="stable")]
        hits = self.relevant[order]
        scores = {
            ("Test images", "Precision"): hits[: self.shown].mean(),
            ("Test images", "Recall"): hits[: self.shown].sum() / hits.sum(),
            ("Test images", "mAP"): average_precision(hits),
        }
        return Trial(self.label, str(self.run + 1), scores, {"Test images": precision_curve(hits)})


def fixed_draws(
    classes: Mapping[str, Array], examples: int, runs: int, shown: int, seed: int
) -> list[Draw]:
    """`runs` draws for each class that has enough images. The split does not vary with them."""
    rng = np.random.default_rng(seed)
    unlabelled = ~np.any(list(classes.values()), axis=0)
    pool = np.zeros_like(unlabelled)
    for members in map(np.flatnonzero, [*classes.values(), unlabelled]):
        pool[rng.permutation(members)[: min(POOL_PER_CLASS, len(members) // 2)]] = True
    tested, draws = np.flatnonzero(~pool), []
    for label, relevant in classes.items():
        sides = np.flatnonzero(pool & relevant), np.flatnonzero(pool & ~relevant)
        if min(map(len, sides)) < examples or not relevant[tested].any():
            continue
        for run in range(runs):
            rows = np.concatenate([rng.choice(side, examples, replace=False) for side in sides])
            marks = {int(row): bool(relevant[row]) for row in rows}
            draws.append(Draw(label, run, marks, tested, relevant, shown))
    if not draws:
        raise TooFewImagesError(
            f"{examples}p{examples}n needs two classes of at least {2 * examples} images"
        )
    return draws


@dataclass(frozen=True)
class Query:
    """One example, then rounds of marks on the first page, as in the diffusion paper.

    With `fresh`, a page holds unmarked images only, as it does in the live product.
    """

    label: str
    file: str
    row: int
    relevant: Array
    rounds: int
    fresh: bool

    def play(self, score: Scorer) -> Trial:
        marks = {self.row: True}
        scores: dict[Measure, float] = {}
        curves = {}
        for round_ in range(self.rounds + 1):
            ranked = np.argsort(-score(marks), kind="stable")
            unseen = ranked[~np.isin(ranked, list(marks))]
            kept, dropped = ([r for r, yes in marks.items() if yes == side] for side in (1, 0))
            order = np.array([*kept, *unseen, *dropped])
            hits, column = self.relevant[order], f"Round {round_}"
            found = hits[:PAGE].sum()
            scores |= {
                ("Hits in 16, marked images counted", column): found,
                ("Retrieval rate, marked images counted", column): found / min(PAGE, hits.sum()),
                ("Recall in 16, marked images counted", column): found / hits.sum(),
                ("mAP, marked images counted", column): average_precision(hits[1:]),
                ("Hits in 16, unseen images", column): self.relevant[unseen[:PAGE]].sum(),
                ("mAP, unseen images", column): average_precision(self.relevant[unseen]),
            }
            if round_ in (0, self.rounds):
                curves[column] = precision_curve(hits[1:])
            page = (unseen if self.fresh else order)[:PAGE]
            marks |= {int(row): bool(self.relevant[row]) for row in page}
        return Trial(self.label, self.file, scores, curves)


def feedback_queries(
    classes: Mapping[str, Array], files: list[str], total: int, rounds: int, fresh: bool, seed: int
) -> list[Query]:
    """About `total` queries, shared among the classes that have two images or more."""
    rng = np.random.default_rng(seed)
    usable = {label: relevant for label, relevant in classes.items() if relevant.sum() > 1}
    if not usable:
        raise TooFewImagesError("feedback needs a class of at least two images")
    each = min(max(total // len(usable), 1), MOST_QUERIES_PER_CLASS)
    return [
        Query(label, files[row], int(row), relevant, rounds, fresh)
        for label, relevant in usable.items()
        for row in rng.permutation(np.flatnonzero(relevant))[:each]
    ]
