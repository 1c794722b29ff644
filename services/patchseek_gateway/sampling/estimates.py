"""From the marks on a frozen ranking to the number of matches left, and to a cut-off."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from patchseek.bags import Array
from patchseek_gateway.sampling.posterior import unseen_matches
from patchseek_gateway.sampling.strata import stratum_edges, tally

UNMARKED, YES, NO, UNSURE = range(4)
CONFIDENCE = 0.9
# Less than the 5% that each tail is due, to leave room for rankings that the model fits badly.
TAIL = 0.04
FEW_MARKS = 20


@dataclass(frozen=True)
class Left:
    estimate: int
    low: int
    high: int
    marks: int
    confidence: float = CONFIDENCE


@dataclass(frozen=True)
class Cutoff:
    """It keeps the ranks below `rank`, of which `count` are unmarked."""

    rank: int
    count: int
    precision: float
    low: float
    high: float
    recall: float
    marks: int
    few_marks: bool


def estimate(labels: Array, sample: Array) -> tuple[Left, Cutoff | None]:
    """`labels` has one code a rank. All ranks in `sample` are marked.

    Other marks were chosen by a learner and not by chance. They are no evidence of how common
    matches are, so their matches are only subtracted.
    """
    edges = stratum_edges(len(labels))
    answers = labels[sample]
    hits, misses, doubts = (tally(edges, sample[answers == code]) for code in (YES, NO, UNSURE))
    sampled = hits + misses + doubts
    found_since = tally(edges, np.flatnonzero(labels == YES)) - hits
    unmarked = tally(edges, np.flatnonzero(labels == UNMARKED)).cumsum()

    def left_above_each_edge(asked: Array, matches: Array) -> Array:
        draws = unseen_matches(asked, matches, np.diff(edges) - sampled)
        return (draws - found_since).cumsum(1).clip(0, unmarked)

    middle = fewest = most = left_above_each_edge(hits + misses, hits)
    if doubts.any():
        fewest = left_above_each_edge(sampled, hits)
        most = left_above_each_edge(sampled, hits + doubts)
    median = np.median(middle, axis=0)
    low = np.minimum(np.quantile(fewest, TAIL, axis=0, method="lower"), median)
    high = np.maximum(np.quantile(most, 1 - TAIL, axis=0, method="higher"), median)
    left = Left(round(median[-1]), int(low[-1]), int(np.ceil(high[-1])), len(sample))

    f_scores = (2 * middle / np.maximum(unmarked + middle[:, -1:], 1)).mean(0)
    last = int(f_scores.argmax())
    if median[last] < 1:
        return left, None
    count, marks = int(unmarked[last]), int((hits + misses)[: last + 1].sum())
    return left, Cutoff(
        rank=int(edges[last + 1]),
        count=count,
        precision=round(float(median[last] / count), 3),
        low=float(np.floor(1000 * low[last] / count) / 1000),
        high=float(np.ceil(1000 * high[last] / count) / 1000),
        recall=round(float(median[last] / max(median[last], median[-1])), 3),
        marks=marks,
        few_marks=marks < FEW_MARKS,
    )
