"""A ranking that is settled in stages, and the pages that are cut from it."""

import numpy as np
import pytest

from patchseek import Model
from patchseek.errors import PluginError
from patchseek_auto import stages
from patchseek_auto.stages import settle
from patchseek_learner.fitted import Fitted


class Staged(Model):
    def __init__(self, seed, rows=6000, noise=0.3, shortlist=256):
        rng = np.random.default_rng(seed)
        # Rounded, so that there are ties.
        self.exact = rng.normal(size=rows).round(2).astype(np.float32)
        self.rough = (self.exact + rng.normal(0, noise, rows)).round(1).astype(np.float32)
        self.allowed, self.shortlist, self.scored = rng.random(rows) < 0.9, shortlist, 0

    def region_scores(self, bags):
        raise NotImplementedError

    def score_first(self, count, allowed):
        def exact(rows):
            self.scored += len(rows)
            return self.exact[rows]

        return settle(self.rough, exact, allowed, count, self.shortlist)

    def fitted(self):
        return Fitted(self.exact, self, self.allowed)


@pytest.mark.parametrize("seed", range(6))
def test_pages_fit_together_in_whatever_order_they_are_asked_for(seed, monkeypatch):
    monkeypatch.setattr(stages, "DEPTHS", (64, 512, 2100) if seed % 2 else stages.DEPTHS)
    model = Staged(seed, noise=1.0)
    whole = model.fitted()
    order = whole.rows(0, 6000)
    assert sorted(order) == np.flatnonzero(model.allowed).tolist()
    assert (np.diff(whole.scores(order)) <= 0).all()
    shared = model.fitted()
    for offset in (0, 50, 500, 4090, 30, 5300, 7000):
        page = order[offset : offset + 40]
        for fitted in (shared, model.fitted()):
            assert np.array_equal(fitted.rows(offset, 40), page)
        assert np.array_equal(model.fitted().scores(page), whole.scores(page))
    assert np.isfinite(model.fitted().scores(np.flatnonzero(~model.allowed))).all()


def test_a_first_page_scores_only_the_shortlist_and_finds_the_best():
    model = Staged(0)
    best = np.sort(model.exact[model.allowed])[::-1]
    assert np.array_equal(model.exact[model.fitted().rows(0, 16)], best[:16])
    assert model.scored == 256


def test_a_shortlist_of_everything_is_exact():
    model = Staged(0, noise=100, shortlist=6000)
    best = np.sort(model.exact[model.allowed])[::-1]
    assert np.array_equal(model.exact[model.fitted().rows(0, 6000)], best)


def test_a_model_that_leaves_a_wanted_row_open_is_refused():
    model = Staged(0)
    model.score_first = lambda count, allowed: np.where(np.arange(6000) < 5, 1, -np.inf)
    with pytest.raises(PluginError, match="finite"):
        model.fitted().rows(0, 16)
