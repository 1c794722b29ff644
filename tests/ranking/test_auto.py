"""`auto` on planted bags, where the right answer is known."""

from dataclasses import replace

import numpy as np
import pytest

from patchseek import Bag, BagSet, Example, Index
from patchseek.learner import DrawnBox
from patchseek_auto.learner import Auto
from patchseek_auto.locating import match_boxes

DIMENSIONS, KINDS, COUNT = 48, 8, 400
STRIPS = np.tile(np.arange(6), (2, 1))


def things_on_grounds(seed=0):
    """Five strips of ground and one of a thing. The whole vector shows only the ground."""
    rng = np.random.default_rng(seed)
    things, grounds = rng.normal(size=(KINDS, DIMENSIONS)), rng.normal(size=(10, 5, DIMENSIONS))
    kinds, places = np.arange(COUNT) % KINDS, rng.integers(6, size=COUNT)
    bags = []
    for kind, place in zip(kinds, places, strict=True):
        ground = grounds[rng.integers(10)] + rng.normal(0, 0.3, (5, DIMENSIONS))
        instances = np.insert(ground, place, things[kind] + rng.normal(0, 0.3, DIMENSIONS), axis=0)
        bags.append(Bag(instances.astype(np.float32), labels=STRIPS, whole=ground.mean(axis=0)))
    return bags, kinds, places


def prepared(bags, metric="cosine"):
    return Auto().prepared_index(Index.of(bags, metric))


def marks(index, wanted, count):
    return [Example.at(index, row, bool(wanted[row])) for row in range(count)]


def precision(scores, wanted):
    return wanted[np.argsort(-scores)[: wanted.sum()]].mean()


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("count", [40, COUNT])
def test_it_finds_and_points_at_a_thing_on_any_ground(metric, count):
    bags, kinds, places = things_on_grounds()
    index, wanted = prepared(bags, metric), kinds == 0
    model = Auto().fit(index, marks(index, wanted, count))
    assert model.region_share > 0.8
    assert precision(model.score(), wanted) == 1
    rows = np.flatnonzero(wanted)
    assert np.allclose(model.boxes(index.take(rows))[:, 0], places[rows] / 6)
    assert (model.heat(bags[8])[0] >= 0.5).tolist() == [strip == places[8] for strip in range(6)]


def test_a_ground_that_all_images_share_does_not_win_among_many_no_marks():
    bags, kinds, _ = things_on_grounds()
    shared = np.random.default_rng(1).normal(size=(3, DIMENSIONS)).astype(np.float32)
    index = prepared([Bag(np.vstack([shared, bag.instances]), whole=bag.whole) for bag in bags])
    rows = [row for row in range(300) if kinds[row] or row < 40]
    examples = [Example.at(index, row, kinds[row] == 0) for row in rows]
    assert precision(Auto().fit(index, examples).score()[300:], kinds[300:] == 0) == 1


def test_it_follows_whole_images_when_regions_say_nothing():
    rng = np.random.default_rng(0)
    kinds, centres = np.arange(COUNT) % KINDS, rng.normal(size=(KINDS, DIMENSIONS))
    wholes = centres[kinds] + rng.normal(0, 0.5, (COUNT, DIMENSIONS))
    index = prepared([Bag(rng.normal(size=(6, DIMENSIONS)), whole=whole) for whole in wholes])
    model = Auto().fit(index, marks(index, kinds == 0, 40))
    assert model.region_share < 0.1
    assert precision(model.score(), kinds == 0) == 1


def test_a_box_says_what_is_meant_and_a_boxed_no_rejects_only_its_region():
    bags, kinds, places = things_on_grounds()
    index = prepared(bags)

    def boxed(row, strip, positive):
        drawn = DrawnBox((strip / 6, 0, (strip + 1) / 6, 1), Bag(bags[row].instances[[strip]]))
        return Example(bags[row], positive, row, (drawn,))

    def found(*examples):
        return precision(Auto().fit(index, examples).score(), kinds == 0)

    assert found(Example(bags[0], True, 0)) < 0.5
    assert found(boxed(0, places[0], True)) > 0.9

    def regions_after(no):
        model = Auto().fit(index, [boxed(0, places[0], True), no])
        return model.region_scores(index.take([8]))

    ground = (places[8] + 1) % 6
    only_ground = regions_after(boxed(8, ground, False))
    assert abs(only_ground[ground]) < 0.02
    assert only_ground[places[8]] > 0.5
    assert regions_after(Example(bags[8], False, 8))[places[8]] < 0.25


def test_an_image_teaches_the_same_from_outside_the_index():
    bags, kinds, _ = things_on_grounds()
    index = prepared(bags)
    inside = marks(index, kinds == 0, 20)
    outside = [replace(example, row=None) for example in inside]
    assert np.allclose(*(Auto().fit(index, e).score() for e in (inside, outside)), atol=0.01)


def test_a_few_new_images_leave_the_old_codes_alone_and_many_do_not():
    bags = things_on_grounds()[0]
    first = prepared(bags[:300]).prepared

    def grown(count):
        parts = [BagSet.of(bags[:300]), BagSet.of([*bags[300:count], bags[5]])]
        return Auto().prepare(Index(parts, "cosine"), first)

    few = grown(305)
    assert np.array_equal(few["regions"][:1800], first["regions"])
    assert np.abs(few["regions"][-6:] - first["regions"][30:36]).max() <= 1
    fresh = prepared([*bags, bags[5]]).prepared
    assert np.array_equal(grown(COUNT)["whole"], fresh["whole"])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("count", [4, 6, 12])
def test_a_handful_of_images_keep_their_kinds_apart(seed, count):
    rng = np.random.default_rng(seed)
    kinds = np.arange(count) // 2
    vectors = rng.normal(size=(count, DIMENSIONS))[kinds] + rng.normal(0, 0.4, (count, DIMENSIONS))
    index = prepared([Bag(vector[None]) for vector in vectors])
    for row in range(count):
        scores = Auto().fit(index, [Example.at(index, row, True)]).score()
        assert precision(scores, kinds == kinds[row]) == 1


def test_the_space_shrinks_nuisance_even_among_copies():
    rng = np.random.default_rng(0)
    kinds = np.arange(COUNT) % 20
    vectors = rng.normal(size=(20, DIMENSIONS))[kinds] + rng.normal(0, 0.3, (COUNT, DIMENSIONS))
    vectors[:, :6] += rng.normal(0, 2.5, (COUNT, 6))
    copies = np.repeat(vectors, 5, axis=0) + rng.normal(0, 0.01, (5 * COUNT, DIMENSIONS))
    codes = prepared([Bag(vector[None]) for vector in copies]).prepared["whole"][::5].astype(float)

    def quality(points):
        unit = points / np.linalg.norm(points, axis=1, keepdims=True)
        return np.mean([precision(unit @ unit[row], kinds == kinds[row]) for row in range(40)])

    assert quality(codes) > quality(vectors) + 0.1


def test_a_box_goes_around_one_piece_of_a_match_or_is_the_region_s_own():
    vectors, own = np.zeros((3, 2), np.float32), np.array([[0.1, 0.2, 0.3, 0.4]] * 3)
    bags = BagSet.of([Bag(vectors, labels=np.array([[1, 0, 0, 1, 2]])), Bag(vectors, own)])
    boxes = match_boxes(bags, np.array([0, 1, 0.8, 0, 1, 0.8]))
    assert np.allclose(boxes, [[0.6, 0, 1, 1], own[0]])
