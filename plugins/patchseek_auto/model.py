"""Two experts, one on whole images and one on regions, mixed as the marks suggest."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from patchseek.bags import Array, Bag, BagSet
from patchseek.index import Index
from patchseek.learner import Example, Model, paint_regions
from patchseek.likeness import evenly
from patchseek_auto.codes import Coder, Codes
from patchseek_auto.expert import Expert
from patchseek_auto.locating import match_boxes, match_levels
from patchseek_auto.scanning import best_products
from patchseek_auto.selection import Runs, fit_within_bounds
from patchseek_auto.space import decode
from patchseek_auto.stages import settle

WHOLE_SHARPNESS, REGION_SHARPNESS = 4.0, 3.0
POOLING_SHARPNESS = 15.0
BOX_PULL = 4.0
# The region expert's share with one example alone, with one and some no marks, and with a box.
FIRST_SHARE, LONE_SHARE, BOXED_SHARE = 0.2, 0.4, 0.6


class AutoModel(Model):
    def __init__(self, index: Index, examples: Sequence[Example], shortlist: int) -> None:
        super().__init__(index)
        self.shortlist = shortlist
        self.codes = Codes.stored_in(index.prepared)
        self.coder = Coder.stored_in(index.prepared, index.metric)
        yes, no = (self._coded([e for e in examples if e.positive == y]) for y in (True, False))
        self.whole = fit_within_bounds(_wholes(yes), _wholes(no), WHOLE_SHARPNESS)
        boxed = [example for example in examples if example.positive and example.drawn]
        candidates = _regions(yes)
        if boxed:
            candidates = _favouring(candidates, self._coded(boxed).regions)
        self.region = fit_within_bounds(candidates, _regions(no), REGION_SHARPNESS)
        self.region_share = region_share(self.whole, self.region, len(yes.whole), len(no.whole))
        if boxed:
            self.region_share = max(self.region_share, BOXED_SHARE)

    def _coded(self, examples: Sequence[Example]) -> Codes:
        is_stored = [example.row is not None and not example.drawn for example in examples]
        rows = [e.row for e, stored in zip(examples, is_stored, strict=True) if stored]
        others = [e for e, stored in zip(examples, is_stored, strict=True) if not stored]
        codes = self.codes.take(np.array(rows, np.int64))
        if not others:
            return codes
        return codes.joined(self.coder.encode(BagSet.of([b for e in others for b in e.meant()])))

    def score(self, allowed: Array | None = None) -> Array:
        rows = len(self.codes.whole)
        return self.score_first(rows, np.ones(rows, bool) if allowed is None else allowed)

    def score_first(self, count: int, allowed: Array) -> Array:
        return settle(self._linear_scores, self._exact_scores, allowed, count, self.shortlist)

    @cached_property
    def _linear_scores(self) -> Array:
        """What the experts would say if their kernels were dot products."""
        codes, share = self.codes, self.region_share
        each = np.arange(len(codes.whole) + 1)
        scores = best_products(codes.whole, each, (1 - share) * self.whole.direction)
        return scores + best_products(codes.regions, codes.offsets, share * self.region.direction)

    def _exact_scores(self, rows: Array) -> Array:
        codes = self.codes.take(rows)
        regions, starts = self.region.scores(decode(codes.regions)), codes.offsets[:-1]
        votes = np.exp(POOLING_SHARPNESS * regions.clip(-3, 3))
        pooled = np.add.reduceat(votes * regions, starts) / np.add.reduceat(votes, starts)
        whole = self.whole.scores(decode(codes.whole))
        return (1 - self.region_share) * whole + self.region_share * pooled

    def region_scores(self, bags: BagSet) -> Array:
        codes = self.coder.region.encode(bags.instances, self.index.metric)
        return self.region.scores(decode(codes))

    def boxes(self, bags: BagSet) -> Array:
        return match_boxes(bags, self.region_scores(bags))

    def heat(self, bag: Bag) -> Array:
        scores = self.region_scores(BagSet.of([bag]))
        return paint_regions(bag, match_levels(scores, bag.labels))


def region_share(whole: Expert, region: Expert, yes_count: int, no_count: int) -> float:
    """Regions count for more when the yes images agree on one, and when they predict better."""
    if yes_count == 1:
        return LONE_SHARE if no_count else FIRST_SHARE
    if region.separation is None or whole.separation is None:
        evidence = 8 * (region.agreement - 0.55)
    else:
        lead = np.clip(region.separation - whole.separation, -3, 3)
        evidence = 4.4 * region.agreement + 0.9 * lead - 4
    return float(1 / (1 + np.exp(-evidence)))


def _wholes(codes: Codes) -> Runs:
    return Runs(codes.whole, np.ones(len(codes.whole)), np.arange(len(codes.whole) + 1))


def _regions(codes: Codes) -> Runs:
    return Runs(codes.regions, codes.prominence.astype(np.float32), codes.offsets)


def _favouring(runs: Runs, drawn: Array) -> Runs:
    """A box also says which region is meant in the yes images that have none."""
    likeness = decode(runs.codes) @ decode(drawn[evenly(len(drawn), 64)]).T
    return runs._replace(priors=runs.priors * np.exp(BOX_PULL * likeness.max(axis=1)))
