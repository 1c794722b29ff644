from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from patchseek import Bag, BagSet, Example, Index, neighbours
from patchseek.likeness import average_hausdorff
from patchseek_diffusion import graph
from patchseek_diffusion.hausdorff import shortlist_distances
from patchseek_diffusion.learner import Diffusion


def hausdorff(one, other):
    table = cdist(one, other)
    return (table.min(axis=0).sum() + table.min(axis=1).sum()) / sum(table.shape)


def random_bags(count, size=3):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(count, size)) * np.arange(1, size + 1)
    return [Bag(rng.normal(c, 0.3, (rng.integers(1, 7), size)), whole=c[:2]) for c in centres]


def dense_distances(bags, rows, count):
    """Local and global, from `rows` to every bag, with the statistics of the first `count`."""
    deviations = np.concatenate([bag.instances for bag in bags[:count]]).std(axis=0)
    scaled = [bag.instances / deviations for bag in bags]
    local = np.array([[hausdorff(scaled[row], other) for other in scaled] for row in rows])
    local[np.arange(len(rows)), rows] = np.inf
    return local, cdist([bags[row].whole for row in rows], [bag.whole for bag in bags])


@pytest.mark.parametrize("size", [3, 400])
def test_both_hausdorff_routines_match_the_definition(size):
    bags = BagSet.of(random_bags(12, size))
    expected = np.array([[hausdorff(a.instances, b.instances) for b in bags] for a in bags])
    flat, lists = (bags.instances, bags.offsets), np.tile(np.arange(12), (12, 1))
    slack = 1e-3 * expected.max()
    assert shortlist_distances(*flat, *flat, lists) == pytest.approx(expected, abs=slack)
    assert average_hausdorff(bags[4].instances, *flat) == pytest.approx(expected[4], abs=slack)


@pytest.mark.parametrize("alpha", [0.1, 0.9, 0.99])
@pytest.mark.parametrize("guests", [0, 1])
def test_scores_match_the_papers_closed_form(alpha, guests):
    bags = random_bags(40 + guests)
    local, overall = dense_distances(bags, np.arange(len(bags)), 40)
    chosen = np.zeros(local.shape, bool)
    np.put_along_axis(chosen, np.argsort(local[:, :40], axis=1)[:, :10], True, axis=1)
    exponents = sum(table / table[:40][chosen[:40]].mean() for table in (local, overall))
    weights = np.where(chosen | chosen.T, np.exp(-exponents), 0)
    normalised = weights / np.sqrt(np.outer(weights.sum(axis=1), weights.sum(axis=1)))
    labels = np.zeros(len(bags))
    labels[[3, 7, 11]], labels[40:] = (1, 1, -0.25), 1
    expected = np.linalg.solve(np.eye(len(bags)) - alpha * normalised, labels)[:40]

    learner = Diffusion({"alpha": alpha})
    examples = [Example(bags[row], row != 11, row) for row in (3, 7, 11)]
    examples += [Example(bag, True) for bag in bags[40:]]
    scores = learner.fit(learner.prepared_index(Index.of(bags[:40])), examples).score()
    assert scores == pytest.approx(expected, abs=1e-3)


def test_the_first_round_ranks_by_distance_between_whole_vectors():
    bags, learner = random_bags(30), Diffusion()
    scores = learner.fit(
        learner.prepared_index(Index.of(bags)), [Example(bags[5], True, 5)]
    ).score()
    distances = [np.linalg.norm(bag.whole - bags[5].whole) for bag in bags]
    assert np.argsort(-scores).tolist() == np.argsort(distances).tolist()


def test_a_grown_graph_finds_the_true_neighbours_of_old_and_new_images(monkeypatch):
    monkeypatch.setattr(graph, "QUICK_BUILD", 0)
    monkeypatch.setattr(graph, "BLOCK_VALUES", 10_000)
    monkeypatch.setattr(neighbours, "POOL", 300)
    bags, learner = random_bags(1500), Diffusion()
    shards = [BagSet.of(bags[:1000]), BagSet.of(bags[1000:])]
    before = learner.prepare(Index(shards[:1]))
    for array in before.values():
        array.flags.writeable = False
    after = learner.prepare(Index(shards), before)
    assert after["built_on"] == [1000]
    rows = np.arange(0, 1500, 75)
    true = np.argsort(dense_distances(bags, rows, 1000)[0], axis=1)[:, :10]
    assert np.mean(list(map(np.isin, true, after["neighbours"][rows]))) > 0.95
    assert np.array_equal(learner.prepare(Index(shards), after)["weights"], after["weights"])


def test_near_duplicates_do_not_trap_a_mark():
    bags, learner = random_bags(60), Diffusion({"diffuse_first": True})
    copies = [replace(bags[0], instances=bags[0].instances + 1e-5 * n) for n in range(200)]
    alone = learner.fit(learner.prepared_index(Index.of(bags)), [Example(bags[0], True, 0)]).score()
    index = learner.prepared_index(Index.of(bags + copies))
    scores = learner.fit(index, [Example(copies[-1], True, 259)]).score()
    assert scores[60:] == pytest.approx(scores[0])
    assert scores[1:60].sum() > 0.5 * alone[1:].sum()


def test_neighbour_search_compares_far_fewer_than_all_pairs(monkeypatch):
    compared, distances = [], neighbours.squared_distances

    def counting(points, others):
        compared.append(len(points) * len(others))
        return distances(points, others)

    monkeypatch.setattr(neighbours, "squared_distances", counting)
    monkeypatch.setattr(neighbours, "POOL", 300)
    vectors = np.random.default_rng(0).random((10_000, 4), np.float32)
    centres = neighbours.cell_centres(vectors)
    found = neighbours.nearest(vectors, vectors, centres, neighbours.cells_of(vectors, centres), 10)
    true = np.argsort(cdist(vectors[:100], vectors), axis=1)[:, :10]
    assert np.mean(list(map(np.isin, true, found))) > 0.95
    assert sum(compared) < 0.25 * len(vectors) ** 2
