import numpy as np
import pytest

from patchseek import Picture, describer, segmenter
from patchseek.conformance import parametrize_with_checks
from patchseek.errors import PluginError
from patchseek.stock import pool
from support.pictures import disc


def bright(pixels, threshold: int = 150):
    """What is bright, and what is not."""
    return pixels.max(axis=2) > threshold


def redness(pixels, labels):
    return np.array([[pixels[labels == region, 0].mean()] for region in range(labels.max() + 1)])


BY_COLOUR = segmenter("by-colour", describer="colour")(bright)
BY_NETWORK = segmenter("by-network")(bright)
ROWS = describer("rows", segmenter="grid")(redness)
MAP = describer("map")(lambda pixels, labels: pixels[::4, ::4] / 255)


def bag_of(generator, image):
    return generator.generate(Picture.of(np.asarray(image)))


@parametrize_with_checks(BY_COLOUR, BY_NETWORK, ROWS, MAP)
def test_every_stock_part_keeps_the_contract(plugin, check):
    check(plugin)


@pytest.mark.parametrize("generator", [BY_COLOUR(), BY_NETWORK()], ids=str)
def test_a_region_is_most_like_the_same_region_elsewhere(generator):
    (_, first), (ground, second) = (bag_of(generator, disc("red", n)).instances for n in (0, 1))
    other = bag_of(generator, disc("blue", 0)).instances[1]
    distances = [np.linalg.norm(first - vector) for vector in (second, other, ground)]
    assert np.argmin(distances) == 0


def test_parameters_become_checked_options():
    assert len(bag_of(BY_COLOUR({"threshold": "255"}), disc("red", 0)).instances) == 1
    assert BY_COLOUR({"threshold": 1}).fingerprint() != BY_COLOUR().fingerprint()
    assert BY_COLOUR.__doc__ == bright.__doc__
    with pytest.raises(PluginError, match="threshold"):
        BY_COLOUR({"threshold": "high"})
    with pytest.raises(PluginError, match=r"treshold: .* no such option \(it has threshold"):
        BY_COLOUR({"treshold": 1})


def test_any_integers_serve_as_labels_and_negative_ones_mean_no_region():
    labels = np.array([[-5, 700], [-1, 3]])
    bag = bag_of(segmenter("odd", describer="colour")(lambda pixels: labels)(), disc("red", 0))
    assert bag.labels.tolist() == [[-1, 1], [-1, 0]]
    assert bag.boxes.tolist() == [[0.5, 0.5, 1, 1], [0.5, 0, 1, 0.5]]
    nothing = segmenter("none", describer="colour")(lambda pixels: -np.ones((2, 2), int))
    assert bag_of(nothing(), disc("red", 0)).boxes.tolist() == [[0, 0, 1, 1]]


@pytest.mark.parametrize("seed", range(10))
def test_pooling_is_the_mean_over_each_region_at_any_two_resolutions(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 6, 2)
    label_zoom, feature_zoom = rng.permutation([1, rng.integers(1, 4)])
    labels = rng.permutation(np.arange((size * label_zoom).prod()) % 4 - 1)
    labels, features = labels.reshape(size * label_zoom), rng.random((*size * feature_zoom, 3))
    fine_labels = labels.repeat(feature_zoom, 0).repeat(feature_zoom, 1)
    fine_features = features.repeat(label_zoom, 0).repeat(label_zoom, 1)
    expected = [fine_features[fine_labels == region].mean(axis=0) for region in range(3)]
    np.testing.assert_allclose(pool(labels, features), expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: segmenter("x", describer="sift"), "choose from colour, dino"),
        (lambda: describer("x")(lambda pixels: 0), r"must take \(pixels, labels\)"),
        (lambda: segmenter("x")(lambda pixels, size: 0), "options with defaults"),
        (lambda: segmenter("x")(lambda pixels: pixels[..., 0] / 2), "must hold integers"),
        (lambda: segmenter("x")(lambda pixels: pixels), "must have the shape"),
        (lambda: segmenter("x")(lambda pixels: np.arange(2000)[None]), "merge the small ones"),
        (lambda: describer("x", segmenter="grid")(lambda p, _: np.ones(3)), "each of the 16"),
    ],
)
def test_mistakes_are_explained(make, message):
    with pytest.raises(PluginError, match=message):
        bag_of(make()(), disc("red", 0))
