"""Every generator on awkward pictures, and every learner on every kind of bag."""

from dataclasses import replace

import numpy as np
import pytest

from patchseek import Bag, BagSet, Example, Index, Picture
from patchseek.contract import check_bag, check_boxes, check_prepared, check_regions
from patchseek.learner import DrawnBox
from patchseek_cli.research.methods import parse_plugin
from support.needs import REPOSITORY

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

GENERATORS = [
    "imabag",
    "imabag:adaptive=true,texture=true,merge=closest,reach=2",
    "sbn",
    "sbn:layout=two-sb",
    "yang",
    "random-walk",
    "random-walk:measure=eigenvalues,reach=1,squared=true",
    "random-walk:colour=true,by_contrast=true,smoothing=0,least_share=0.5",
    "normalised-cut",
]
LEARNERS = [
    "diverse-density",
    "diverse-density:disjunctive=true",
    "em-dd",
    "mi-svm",
    "mi-svm:form=instance,kernel=linear",
    "diffusion",
    "diffusion:diffuse_first=true,neighbours=1",
    "nearest-neighbour",
    "average-vector",
    "best-score",
    "linear-svm",
]


def awkward_pictures():
    rng = np.random.default_rng(0)
    for shape in [(1, 1, 3), (1, 128, 3), (128, 2, 3), (9, 8, 3), (30, 41, 3)]:
        for pixels in (rng.integers(0, 256, shape, np.uint8), np.full(shape, 255, np.uint8)):
            pixels.flags.writeable = False
            yield Picture.of(pixels)


@pytest.mark.parametrize("name", GENERATORS)
def test_generators_give_sound_repeatable_bags(registry, name):
    generator = registry.generator(*parse_plugin(name))
    for picture in awkward_pictures():
        bag = check_bag(generator.describe(picture, check_regions(generator.segment(picture))))
        assert bag.boxes is not None
        assert bag.labels is None or max(bag.labels.shape) <= 48
        assert np.array_equal(bag.instances, generator.generate(picture).instances)
    check_bag(generator.describe_box(picture, (0.2, 0.3, 0.6, 0.9)))


@pytest.fixture(scope="module", params=["imabag", "sbn", "yang", "random-walk", "network", "same"])
def collection(request, registry):
    rng = np.random.default_rng(0)
    if request.param == "network":
        regions = (rng.normal(size=(count, 384)).astype(np.float16) for count in [12, 100, 30] * 3)
        return [Bag(instances, whole=rng.normal(size=768)) for instances in regions], "cosine"
    if request.param == "same":
        return [Bag(np.zeros((2, 3)))] * 9, "cosine"
    return list(map(registry.generator(request.param).generate, awkward_pictures())), "euclidean"


@pytest.mark.parametrize("name", LEARNERS)
def test_learners_give_finite_repeatable_scores(registry, name, collection):
    learner, (bags, metric) = registry.learner(*parse_plugin(name)), collection
    first, box = Example(bags[0], True, 0), DrawnBox((0, 0, 0.5, 0.5), bags[8])
    sessions = [
        [first],
        [Example(bags[3], True), Example(bags[5], True)],
        [replace(first, drawn=(box, box)), Example(bags[6], False, drawn=(box,))],
        [first, Example(bags[0], False)],
    ]
    for count in (1, 2, 7):
        index = Index(
            [BagSet.of(bags[row : min(row + 4, count)]) for row in range(0, count, 4)], metric
        )
        index = replace(index, prepared=check_prepared(learner.prepare(index)))
        for examples in sessions:
            model = learner.fit(index, examples)
            scores = model.score()
            assert scores.shape == (count,)
            assert np.isfinite(scores).all()
            check_boxes(model.boxes(index.take([count - 1, 0])), 2)
            assert model.heat(index[0]).max() == 1
        assert np.array_equal(scores, learner.fit(index, examples).score())


@pytest.mark.parametrize("name", [name for name in LEARNERS if ":" not in name])
def test_learners_find_what_a_drawn_box_means_among_hundreds_of_marks(registry, name):
    rng = np.random.default_rng(0)
    things = rng.normal(size=(2, 16))
    bags = [Bag(rng.normal(things[row % 2], 0.3, (6, 16))) for row in range(340)]
    learner = registry.learner(name)
    index = learner.prepared_index(Index.of(bags, "cosine"))
    boxed = [Example(bags[1], True, 1, (DrawnBox((0, 0, 0.5, 0.5), bags[0]),))]
    for examples in (boxed, boxed + [Example(bags[r], r % 2 == 0, r) for r in range(2, 300)]):
        assert (np.argsort(-learner.fit(index, examples).score()[300:])[:20] % 2 == 0).all()


@pytest.mark.parametrize("name", [name for name in GENERATORS + LEARNERS if ":" not in name])
def test_options_are_described_bounded_and_documented(registry, name):
    manual = (REPOSITORY / "docs" / "papers.md").read_text()
    assert f"`{name}`" in manual
    for option, schema in registry.plugins[name].Options.model_json_schema()["properties"].items():
        assert schema["description"]
        assert f"`{option}`" in manual
        assert schema["type"] not in ("integer", "number") or "maximum" in schema
