import numpy as np
import pytest

import patchseek
from patchseek import Bag, Generator, Learner, Model, Regions
from patchseek.conformance import checks_for, parametrize_with_checks
from patchseek.errors import PluginError
from patchseek.registry import Registry


@parametrize_with_checks(*Registry(built_in_only=True).plugins.values())
def test_built_ins(plugin, check):
    check(plugin)


class Mean(Generator):
    name = "mean"

    def describe(self, picture, regions):
        return Bag(picture.pixels.mean(axis=(0, 1))[None])


class Nearest(Learner):
    name = "nearest"

    def fit(self, index, examples):
        target = examples[0].meant()[0].instances[0]
        return scoring(index, lambda bags: -np.square(bags.instances - target).sum(axis=1))


def scoring(index, rule):
    return type("Scoring", (Model,), {"region_scores": lambda _, bags: rule(bags)})(index)


def failures(plugin):
    found = {}
    for check in checks_for(plugin):
        try:
            with np.errstate(all="ignore"):
                check(plugin)
        except PluginError as error:
            found[check.name] = str(error)
    return found


def describing(function):
    return type("Faulty", (Mean,), {"describe": lambda _, picture, __: function(picture.pixels)})()


def mean_of(pixels):
    return pixels.mean(axis=(0, 1))[None]


def scribble(pixels):
    pixels[0, 0] = 0
    return Bag(mean_of(pixels))


class Remembering(Mean):
    level = 0

    def segment(self, picture):
        self.level = picture.pixels.mean()
        return Regions()

    def describe(self, picture, regions):
        return Bag(mean_of(picture.pixels) - self.level)


class Unsteady(Mean):
    def model_fingerprint(self):
        return str(id(self))


def fitting(function):
    return type("Faulty", (Nearest,), {"fit": lambda _, *given: function(*given)})()


def towards(index, vector):
    return scoring(index, lambda bags: bags.instances @ vector)


def contrast(index, examples):
    yes, no = ([e.bag.instances[0] for e in examples if e.positive == side] for side in (1, 0))
    return towards(index, np.stack(yes).mean(axis=0) - np.stack(no).mean(axis=0))


def centre_in_place(index, examples):
    examples[0].bag.instances[:] -= 0.01
    return Nearest().fit(index, examples)


FAULTS = [
    (describing(lambda p: mean_of(p)), "shapes", "must return a Bag"),
    (describing(lambda p: Bag(p.mean(axis=(0, 2))[None])), "shapes", "one length"),
    (describing(lambda p: Bag(mean_of(p) * np.nan)), "shapes", "must be finite"),
    (describing(lambda p: Bag(mean_of(p) + np.random.rand())), "repeatable", "Seed"),
    (describing(lambda p: Bag(mean_of(p) / p.std())), "plain_pictures", "guard divisions"),
    (describing(lambda p: Bag(mean_of(p[:, 1:]))), "one_pixel", "enlarge it"),
    (describing(lambda p: Bag(mean_of(p[:: len(p) // 2]))), "thin_pictures", "max(1, ...)"),
    (describing(scribble), "read_only_input", ".copy()"),
    (describing(lambda p: Bag(np.ones((1, 2)))), "tells_pictures_apart", "depend on the pixels"),
    (describing(lambda p: Bag(mean_of(p), np.array([[0, 0, 9, 9]]))), "boxes_inside", "divide by"),
    (Remembering(), "separate_stages", "in Regions"),
    (Unsteady(), "declaration", "content alone"),
    (fitting(lambda i, e: None), "shapes", "must return a patchseek.Model"),
    (fitting(lambda i, e: towards(i, -e[0].bag.instances[0])), "learns", "negate"),
    (fitting(lambda i, e: towards(i, np.random.rand(8))), "repeatable", "seed"),
    (fitting(contrast), "one_positive", "no negative"),
    (fitting(lambda i, e: towards(i, i[e[0].row].instances[0])), "outside_examples", "no row"),
    (fitting(lambda i, e: towards(i, i[2].instances[0])), "tiny_indexes", "one or two"),
    (fitting(lambda i, e: towards(i, 1 / e[0].bag.instances[0])), "plain_bags", "guard"),
    (fitting(centre_in_place), "read_only_input", ".copy()"),
]


def test_the_plugins_that_the_faults_are_put_into_pass():
    assert failures(Mean()) == failures(Nearest()) == {}


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize(("plugin", "check", "advice"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_a_fault_is_found_and_explained(plugin, check, advice):
    message = failures(plugin)[check]
    assert str(plugin) in message
    assert advice in message


def test_a_failure_points_at_the_plugins_own_line():
    found = failures(describing(scribble))
    assert "shapes" not in found
    assert f"{__file__}, line {scribble.__code__.co_firstlineno + 1}" in found["read_only_input"]


def test_every_public_name_loads():
    assert all(getattr(patchseek, name) for name in dir(patchseek))
