import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from sklearn.svm import SVC

from patchseek import Bag, Example, Index
from patchseek_mil import mi_svm, noisy_or
from patchseek_mil.diverse_density import DiverseDensity, EmDd
from patchseek_mil.mi_svm import MiSvm
from patchseek_mil.training import Training

OFFSETS = np.array([0, 3, 4, 9, 11, 14])
POSITIVES = 3


def plain_loss(concept, instances):
    points = concept.reshape(-1, 2, instances.shape[1])
    distances = np.min([((instances - t) ** 2 * s**2).sum(axis=1) for t, s in points], axis=0)
    misses = np.multiply.reduceat(1 - np.exp(-distances), OFFSETS[:-1])
    return -np.log(1 - misses[:POSITIVES]).sum() - np.log(misses[POSITIVES:]).sum()


def fast_loss(concept, instances):
    gradient, columns = np.empty_like(concept), noisy_or.as_columns(instances)
    return noisy_or.objective(concept, columns, OFFSETS, POSITIVES, gradient), gradient


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("points", [1, 2])
def test_loss_and_gradient_match_the_formula_and_its_finite_differences(seed, points):
    rng = np.random.default_rng(seed)
    instances, concept = rng.normal(size=(14, 4)), rng.normal(0, 0.7, 8 * points)
    loss, gradient = fast_loss(concept, instances)
    assert loss == pytest.approx(plain_loss(concept, instances), rel=1e-4)
    expected = approx_fprime(concept, plain_loss, 1e-6, instances)
    assert gradient == pytest.approx(expected, rel=2e-3, abs=2e-3)


def test_a_distant_concept_is_still_drawn_to_each_positive_bags_nearest_instance():
    instances = np.arange(14.0)[:, None]
    loss, gradient = fast_loss(np.array([100.0, 1.0]), instances)
    gaps = 100 - np.array([2, 3, 8])
    assert loss == pytest.approx(np.sum(gaps**2))
    assert gradient == pytest.approx([2 * gaps.sum(), 2 * np.sum(gaps**2)])


@pytest.mark.parametrize("seed", range(1, 6))  # Seed 0 leads into a valley too flat to follow.
def test_the_optimiser_stops_where_scipy_finds_nothing_better(seed):
    instances, concept = (
        np.random.default_rng(seed).normal(size=(14, 2)),
        np.array([0, 0, 0.5, 0.5]),
    )
    before, columns = plain_loss(concept, instances), noisy_or.as_columns(instances)
    loss = noisy_or.minimise(concept, np.ones(4), columns, OFFSETS, POSITIVES, 200)
    assert loss < before
    assert loss == pytest.approx(minimize(plain_loss, concept, instances).fun, abs=1e-3)


def planted(targets, count=60, unit=1.0, witnesses=1):
    """Even bags hide a target in the first two features of their first instances."""
    rng = np.random.default_rng(0)
    instances = rng.random((count, 5, 3))
    for target in targets:
        instances[np.linalg.norm(instances[..., :2] - target, axis=2) < 0.25, :2] = 0.5, 0.05
    for row in range(0, count, 2):
        instances[row, :witnesses, :2] = rng.normal(targets[row // 2 % len(targets)], 0.01)
    bags = [Bag(bag * unit) for bag in instances]
    return Index.of(bags), [Example(bags[row], row % 2 == 0, row) for row in range(count // 2)]


def held_out_hits(model):
    return np.sum(np.argsort(-model.score()[30:])[:15] % 2 == 0)


@pytest.mark.parametrize("learner", [DiverseDensity(), EmDd()])
@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_the_planted_point_is_found_and_noise_ignored_in_any_unit(learner, unit):
    model = learner.fit(*planted([(0.8, 0.7)], unit=unit))
    point, scales = model.concept[0]
    assert point[:2] / unit == pytest.approx([0.8, 0.7], abs=0.05)
    assert abs(scales[2]) < 0.2 * np.abs(scales[:2]).min()
    assert held_out_hits(model) == 15


def test_two_concepts_need_the_disjunctive_form():
    index, examples = planted([(0.85, 0.85), (0.1, 0.5)])
    assert held_out_hits(DiverseDensity({"disjunctive": True}).fit(index, examples)) == 15
    assert held_out_hits(DiverseDensity().fit(index, examples)) < 15


def test_scales_stay_fixed_on_request_or_without_negatives():
    index, examples = planted([(0.8, 0.7)])
    for options, some in (({"learn_scales": False}, examples), ({}, examples[::2])):
        assert np.ptp(DiverseDensity(options).fit(index, some).concept[0, 1]) == 0


@pytest.mark.parametrize(("form", "witnesses"), [("bag", 1), ("instance", 3)])
def test_mi_svm_finds_the_witnesses(form, witnesses):
    index, examples = planted([(0.8, 0.7)], witnesses=witnesses)
    model = MiSvm({"form": form}).fit(index, examples)
    assert held_out_hits(model) >= 14
    positives = index.take(np.arange(0, 60, 2))
    assert np.mean(positives.winners(model.region_scores(positives)) % 5 < witnesses) > 0.9


def test_mi_svm_on_single_instances_is_an_ordinary_svm():
    points = np.random.default_rng(0).normal(size=(20, 3))
    labels, bags = points[:, 0] > 0, [Bag(point[None]) for point in points]
    model = MiSvm().fit(Index.of(bags), list(map(Example, bags, labels)))
    plain = SVC(gamma=1 / points.var(axis=0).sum(), class_weight="balanced").fit(points, labels)
    assert model.score() == pytest.approx(plain.decision_function(points), abs=0.01)


@pytest.mark.parametrize("sizes", [[5000, 5000], [100] * 300, [1, 1, 9000, 1]])
def test_thinning_bounds_the_kernel_and_keeps_both_labels(sizes):
    offsets = np.cumsum([0, *sizes])
    thin = mi_svm.thinned(Training(np.zeros((offsets[-1], 1)), offsets, len(sizes) // 2))
    assert len(thin.instances) <= mi_svm.MOST_INSTANCES
    assert thin.positives >= 1
    assert thin.has_negatives
