"""Scores for a ranking, a mask and a classification, and intervals for their means."""

from __future__ import annotations

import numpy as np
from scipy import stats

from patchseek.bags import Array

RECALLS = np.linspace(0.02, 1, 50)


def precisions_at_hits(hits: Array) -> Array:
    ranks = np.flatnonzero(hits) + 1
    return np.arange(1, len(ranks) + 1) / ranks


def average_precision(hits: Array) -> float:
    """`hits` says of each image, best first, whether it is relevant. NaN if none is."""
    return float(precisions_at_hits(hits).mean()) if hits.any() else np.nan


def precision_curve(hits: Array) -> Array:
    """The precision at which each of RECALLS is first reached."""
    precisions = precisions_at_hits(hits)
    return precisions[np.ceil(RECALLS * len(precisions) - 1e-9).astype(int) - 1]


def mask_scores(found: Array, truth: Array) -> dict[str, float]:
    both, either = np.sum(found & truth), np.sum(found | truth)
    return {
        "Accuracy": float(np.mean(found == truth)),
        "Precision": both / max(found.sum(), 1),
        "Recall": both / truth.sum() if truth.any() else np.nan,
        "IoU": both / either if either else 1.0,
    }


def best_threshold(scores: Array, positive: Array) -> float:
    """The middle one of the cuts between scores that label the most bags correctly."""
    levels = np.unique(scores).astype(np.float64)
    cuts = np.concatenate([[-np.inf], (levels[1:] + levels[:-1]) / 2, [np.inf]])
    correct = np.sort(scores[~positive]).searchsorted(cuts, "right")
    correct -= np.sort(scores[positive]).searchsorted(cuts, "right")
    best = cuts[correct == correct.max()]
    return float(best[len(best) // 2])


def area_under_roc(scores: Array, positive: Array) -> float:
    count = positive.sum()
    wins = stats.rankdata(scores)[positive].sum() - count * (count + 1) / 2
    return float(wins / (count * (len(scores) - count)))


def mean_and_spread(values: Array) -> tuple[float, float, float]:
    """The mean, the standard deviation and half a 95% t interval, leaving NaN out."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return (float(values[0]) if len(values) else np.nan), np.nan, np.nan
    deviation = float(values.std(ddof=1))
    margin = stats.t.ppf(0.975, len(values) - 1) * deviation / np.sqrt(len(values))
    return float(values.mean()), deviation, float(margin)
