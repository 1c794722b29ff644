import numpy as np
import pytest

from patchseek import Bag, BagSet, Index
from patchseek.bags import boxes_of_labels
from patchseek.blobs import map_bags, write_bags
from patchseek.ordering import best_first
from patchseek.store import FolderStore

SEEDS = range(10)


def random_bags(rng, count):
    def bag(size):
        labels = rng.integers(-1, size, rng.integers(1, 6, 2)) if rng.random() < 0.7 else None
        return Bag(rng.integers(0, 3, (size, 3)).astype(np.float16), labels=labels)

    return [bag(size) for size in rng.integers(1, 6, count)]


def assert_same(found, expected):
    np.testing.assert_array_equal(found.instances, expected.instances)
    np.testing.assert_array_equal(found.labels, expected.labels)
    np.testing.assert_array_equal(found.boxes, expected.region_boxes())
    np.testing.assert_array_equal(found.whole, expected.whole_vector())


@pytest.mark.parametrize("seed", SEEDS)
def test_bags_survive_shards_blobs_and_lookups(seed, tmp_path):
    rng, store = np.random.default_rng(seed), FolderStore(tmp_path)
    bags = random_bags(rng, 20)
    for name, part in enumerate((bags[:1], bags[1:8], bags[8:])):
        write_bags(store, f"bags/{name}", BagSet.of(part))
    index = Index([map_bags(store, f"bags/{name}") for name in range(3)])
    rows = rng.integers(0, 20, 15)
    for row, taken in zip(rows, index.take(rows), strict=True):
        assert_same(taken, bags[row])
        assert_same(index[row], bags[row])
        assert_same(BagSet.join(index.shards)[row], bags[row])
    chunked = [bag for chunk in index.chunks(start=seed, size=3) for bag in chunk]
    for found, expected in zip(chunked, bags[seed:], strict=True):
        assert_same(found, expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_winners_are_each_bags_first_best(seed):
    bags = BagSet.of(random_bags(np.random.default_rng(seed), 20))
    expected = [bag.instances[:, 0].argmax() for bag in bags]
    assert list(bags.winners(bags.instances[:, 0]) - bags.offsets[:-1]) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_boxes_enclose_their_labels(seed):
    labels = np.random.default_rng(seed).integers(-1, 12, (4, 7))
    for label, box in enumerate(boxes_of_labels(labels, 12)):
        ys, xs = np.nonzero(labels == label) if label in labels else ([0, 3], [0, 6])
        assert box * [7, 4, 7, 4] == pytest.approx([min(xs), min(ys), max(xs) + 1, max(ys) + 1])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_page_is_the_head_of_a_full_sort(seed):
    rng = np.random.default_rng(seed)
    scores, allowed = rng.integers(0, 8, 60).astype(np.float32), rng.random(60) < 0.8
    expected = sorted(np.flatnonzero(allowed), key=lambda row: (-scores[row], row))
    for count in (1, 7, 30, 100):
        assert list(best_first(scores, allowed, count)) == expected[:count]
