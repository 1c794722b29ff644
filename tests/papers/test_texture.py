import numpy as np
import pytest
from scipy import ndimage, stats

from patchseek import Picture
from patchseek_cli.research.measures import mask_scores
from patchseek_texture import blobworld, features, smoothing, walks
from patchseek_texture.generators import NormalisedCut, RandomWalk

PLANES = np.random.default_rng(0).random((3, 9, 12), np.float32)


def transition_matrix(y, x, reach, power):
    side = 2 * reach + 1
    padded = np.pad(PLANES, ((0, 0), (reach, reach), (reach, reach)), "symmetric")
    values = padded[:, y : y + side, x : x + side].reshape(3, -1).T
    places = np.indices((side, side)).reshape(2, -1).T
    apart, unlike = (np.linalg.norm(v[:, None] - v, axis=2) ** power for v in (places, values))
    weights = np.exp(-apart / 2 - unlike / 0.4)
    return weights / weights.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("reach", "power"), [(1, 1), (2, 1), (2, 2)])
def test_trace_and_eigenvalue_sum_match_each_windows_own_matrix(reach, power):
    table = walks.weight_table(PLANES, reach, 2, 0.4, power == 2)
    traces, sums = walks.traces(table, reach), walks.eigenvalue_sums(table, reach, 5)
    for y, x in np.ndindex(traces.shape):
        matrix = transition_matrix(y, x, reach, power)
        assert traces[y, x] == pytest.approx(np.trace(matrix), rel=1e-4)
        top = np.sort(np.linalg.eigvals(matrix).real)[-5:]
        assert sums[y, x] == pytest.approx(top.sum(), rel=1e-4)
    assert walks.eigenvalue_sums(table, reach, 25) == pytest.approx(traces, rel=1e-4)


def test_smoothing_agrees_with_scipy():
    expected = ndimage.gaussian_filter(PLANES, (0, 2, 2), truncate=3)
    assert smoothing.blur(PLANES, 2.0) == pytest.approx(expected, abs=1e-5)
    expected = ndimage.uniform_filter(PLANES, (1, 5, 5))
    assert smoothing.window_means(PLANES, 2) == pytest.approx(expected, abs=1e-5)


def test_a_ramp_is_anisotropic_and_polar_and_stripes_are_not_polar():
    y, x = np.indices((48, 48))
    middle = np.s_[:, 20:28, 20:28]
    ramp = blobworld.texture_planes(0.003 * y + 0.004 * x)[middle].mean(axis=(1, 2))
    assert ramp == pytest.approx([1, 1, 0.01], abs=1e-3)
    stripes = blobworld.texture_planes(0.5 + 0.3 * np.sin(1.3 * (x - y)))[middle].mean(axis=(1, 2))
    assert stripes[0] > 0.99
    assert stripes[1] < 0.1
    assert not blobworld.texture_planes(np.full((20, 20), 0.5)).any()


@pytest.mark.parametrize("measure", ["trace", "eigenvalues"])
def test_a_rough_patch_on_smooth_ground_of_its_mean_colour_is_the_figure(measure):
    generator = RandomWalk({"by_contrast": True, "smoothing": 8, "measure": measure})
    pixels, truth = np.full((80, 96, 3), 128, np.uint8), np.zeros((80, 96), bool)
    truth[24:56, 28:68] = True
    pixels[truth] = np.random.default_rng(0).integers(28, 228, (truth.sum(), 1))
    scores = mask_scores(generator.figure(Picture.of(pixels)), truth)
    assert scores["Recall"] > 0.95
    assert scores["Precision"] > 0.35


@pytest.mark.parametrize("generator", [NormalisedCut(), RandomWalk({"colour": True})])
def test_a_painted_block_is_found_by_colour(generator):
    pixels, truth = np.full((60, 80, 3), (20, 60, 200), np.uint8), np.zeros((60, 80), bool)
    truth[15:45, 20:60] = True
    pixels[truth] = 230, 200, 20
    assert mask_scores(generator.figure(Picture.of(pixels)), truth)["Recall"] > 0.95
    bag = generator.generate(Picture.of(pixels))
    assert (bag.instances.shape[1], len(bag.whole)) == (12, 54)
    for colour in features.lab_planes(pixels)[:, [0, 30], [0, 40]].T:
        assert np.linalg.norm(bag.instances[:, :3] - colour, axis=1).min() < 0.03


def test_colour_moments_agree_with_scipy():
    labels = np.arange(PLANES[0].size).reshape(PLANES[0].shape) % 3 - 1
    values = PLANES[:, labels == 1]
    third = np.cbrt(stats.moment(values, 3, axis=1))
    expected = np.concatenate([values.mean(axis=1), values.std(axis=1), third])
    assert features.colour_moments(labels, PLANES)[1] == pytest.approx(expected, abs=1e-4)


def test_global_features_of_red_and_white_columns():
    pixels = np.tile(np.uint8([[(255, 0, 0), (255, 255, 255)]]), (8, 4, 1))
    vector = features.global_features(pixels)
    assert {int(i): vector[i] for i in np.flatnonzero(vector[:48])} == {1: 0.5, 5: 0.5}
    energies = vector[48:] / features.WAVELET_WEIGHT
    assert energies == pytest.approx([0, 1 - 76 / 255, 0, 0, 0, 0], abs=1e-6)
