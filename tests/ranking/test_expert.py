"""The expert against a Gaussian process that is written out and refitted for each question."""

import numpy as np
import pytest

from patchseek.likeness import comparable
from patchseek_auto import expert
from patchseek_auto.expert import NOISE, Side, fit_expert
from patchseek_auto.scanning import best_products
from patchseek_auto.selection import MOST_MEMBERS, Runs, fit_within_bounds
from patchseek_auto.space import decode

SHARPNESS = 3.0


def side(rng, count, size):
    members = comparable(rng.normal(size=(count, size, 6)), "cosine")
    return Side(members, rng.uniform(0.2, 1, (count, size)).astype(np.float32))


def plain_process(observations, queries):
    """An observation is (members, shares, target): their weighted mean has that value."""

    def likeness(left, right):
        return np.exp(SHARPNESS * (left.astype(float) @ right.T - 1))

    gram = [[s @ likeness(m, n) @ t for n, t, _ in observations] for m, s, _ in observations]
    weights = np.linalg.solve(gram + NOISE * np.eye(len(gram)), [y for *_, y in observations])
    return np.array([likeness(queries, m) @ s for m, s, _ in observations]).T @ weights


@pytest.mark.parametrize("seed", range(8))
def test_scores_and_held_out_separation_match_refitting(seed, monkeypatch):
    monkeypatch.setattr(expert, "WITNESS_STEPS", 0)
    monkeypatch.setattr(expert, "WEAKEST_SUPPORT", 0)
    rng = np.random.default_rng(seed)
    yes, no = side(rng, rng.integers(2, 6), 1 + seed % 4), side(rng, rng.integers(1, 6), 3)
    no.members[0, 2], no.priors[0, 2] = 0, 0
    bags = [(m, [(m, p / p.sum(), 1)]) for m, p in zip(*yes, strict=True)]
    for members, priors in zip(*no, strict=True):
        real = members[priors > 0]
        bags.append((real, [(member[None], np.ones(1), 0) for member in real]))

    def without(left_out):
        return [one for bag in bags if bag is not left_out for one in bag[1]]

    fitted, queries = fit_expert(yes, no, SHARPNESS), side(rng, 1, 20).members[0]
    assert np.allclose(fitted.scores(queries), plain_process(without(None), queries), atol=1e-3)
    held_out = np.array([plain_process(without(bag), bag[0]).max() for bag in bags])
    expected = expert._separation(*np.split(held_out, [len(yes.members)]))
    assert fitted.separation == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_the_witness_is_what_the_yes_bags_share(seed):
    rng = np.random.default_rng(seed)
    thing, *_ = clutter = comparable(rng.normal(size=(1 + 12 * 8, 64)), "cosine")
    members = clutter[1:].reshape(12, 8, 64).copy()
    members[np.arange(6), rng.integers(8, size=6)] = thing
    yes, no = (Side(half, np.ones((6, 8), np.float32)) for half in np.split(members, 2))
    fitted = fit_expert(yes, no, SHARPNESS)
    scores = fitted.scores(clutter)
    assert scores[0] > 0.9
    assert scores[1:].max() < 0.3
    assert fitted.agreement > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_the_scan_matches_a_product_of_floats(seed):
    rng = np.random.default_rng(seed)
    offsets = np.concatenate([[0], np.cumsum(rng.integers(1, 9, 50))])
    codes = rng.integers(-127, 128, (offsets[-1], rng.choice([3, 128, 256])), np.int8)
    direction = rng.normal(size=codes.shape[1]).astype(np.float32) * 10.0 ** (seed - 2)
    # The largest sum that there can be.
    direction = np.sign(direction) if seed == 0 else direction
    codes[0] = 127 * np.sign(direction)
    expected = np.maximum.reduceat(decode(codes).astype(float) @ direction, offsets[:-1])
    found = best_products(codes, offsets, direction)
    assert np.abs(found - expected).max() < 1e-3 * np.abs(expected).max()


def test_many_marks_are_cut_down_to_the_telling_regions():
    rng = np.random.default_rng(0)

    def runs(count):
        codes = rng.integers(-20, 21, (count * 10, 32), np.int8)
        return Runs(codes, np.ones(len(codes)), np.arange(count + 1) * 10)

    yes, no = runs(1000), runs(1000)
    yes.codes[np.arange(1000) * 10 + rng.integers(10, size=1000), 0] = 127
    no.codes[7777, 0] = 127
    for codes in (yes.codes, no.codes):
        codes[:] = np.rint(127 * comparable(codes, "cosine"))
    fitted = fit_within_bounds(yes, no, SHARPNESS)
    assert len(fitted.support) <= 2 * MOST_MEMBERS
    assert (fitted.scores(decode(yes.codes)).reshape(1000, 10).max(axis=1) > 0.5).all()
    assert (fitted.support == decode(no.codes[7777])).all(axis=1).any()
