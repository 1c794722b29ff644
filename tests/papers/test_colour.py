import numpy as np
import pytest
from scipy import ndimage
from skimage.measure import label

from patchseek import Picture
from patchseek_colour import blocks, som
from patchseek_colour.imabag import ImaBag
from patchseek_colour.maron_ratan import MaronRatan, blobs_with_neighbours
from patchseek_colour.yang import Yang

QUARTERS = np.uint8([[(250, 0, 0), (0, 200, 0)], [(0, 0, 150), (240, 240, 240)]])


def painted(cells, height, width):
    return Picture.of(np.repeat(np.repeat(cells, height, axis=0), width, axis=1))


def noise(seed, shape=(21, 26, 3)):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def same_partition(one, other):
    pairs = set(zip(one.ravel(), other.ravel(), strict=True))
    return len(pairs) == len(np.unique(one)) == len(np.unique(other))


def test_imabag_finds_four_painted_quarters_despite_specks():
    picture = painted(QUARTERS, 20, 30)
    picture.pixels[5, 5], picture.pixels[30, 50] = QUARTERS[1, 1], QUARTERS[0, 0]
    bag = ImaBag().generate(picture)
    order = np.lexsort(bag.boxes[:, :2].T)
    assert bag.instances[order] == pytest.approx(QUARTERS.reshape(4, 3) / 255, abs=0.01)
    assert bag.boxes[order[1]] == pytest.approx([0.5, 0, 1, 0.5])


def test_the_map_follows_kohonens_rule():
    points = som.pixel_points(noise(0))
    draws, pulls = som.schedule(4, 200, 0.01, 0)
    picks = (draws * points.shape[1]).astype(np.intp)
    weights = points.T[picks[:4]].astype(float)
    for step, point in enumerate(points.T[picks[4:]]):
        rate, width = 0.5 * 0.02 ** (step / 199), 2 * 0.05 ** (step / 199)
        gaps = np.arange(4) - np.linalg.norm(weights - point, axis=1).argmin()
        weights += rate * np.exp(-(gaps**2) / (2 * width**2))[:, None] * (point - weights)
    assert som.train(points, picks, pulls) == pytest.approx(weights, abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_isolated_pixels_take_their_neighbours_commonest_label(seed):
    labels = (noise(seed)[..., 0] % 5).astype(np.int32)
    expected = np.pad(labels, 1, constant_values=5)
    for y, x in np.ndindex(labels.shape):
        votes = np.bincount(np.delete(expected[y : y + 3, x : x + 3], 4), minlength=6)[:5]
        if not votes[expected[y + 1, x + 1]]:
            expected[y + 1, x + 1] = votes.argmax()
    blocks.absorb_isolated(labels, 5, 1)
    assert np.array_equal(labels, expected[1:-1, 1:-1])
    assert np.bincount(label(labels, -1, connectivity=2).ravel())[1:].min() > 1


def slow_merge(regions, pixels, wanted, rule):
    regions = regions.copy()
    while len(ids := np.unique(regions)) > wanted:
        size = {i: np.sum(regions == i) for i in ids}
        mean = {i: pixels[regions == i].mean(axis=0) for i in ids}
        grown = {i: ndimage.binary_dilation(regions == i, np.ones((3, 3))) for i in ids}
        costs = [
            {
                "smallest": (size[i], i, -size[j], j),
                "darkest": (mean[i].sum(), i, np.linalg.norm(mean[i] - mean[j]), j),
                "closest": (np.linalg.norm(mean[i] - mean[j]), i, 0, j),
            }[rule]
            for i in ids
            for j in np.unique(regions[grown[i]])
            if i != j
        ]
        _, block, _, into = min(costs)
        regions[regions == block] = into
    return regions


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rule", ["smallest", "darkest", "closest"])
def test_blocks_merge_as_the_rule_says(seed, rule):
    pixels = noise(seed, (9, 11, 3))
    clusters = (pixels[..., 0] // 43).astype(np.int32)
    regions, count = blocks.connected_blocks(clusters)
    assert same_partition(regions, label(clusters, -1, connectivity=2))
    expected, totals = (
        slow_merge(regions, pixels, 5, rule),
        blocks.block_totals(regions, count, pixels),
    )
    if rule == "smallest":
        assert blocks.merge_smallest(regions, totals, 5) == 5
    else:
        assert blocks.merge_by_colour(regions, totals, 5, rule == "darkest") == 5
    assert same_partition(regions, expected)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_adaptive_imabag_counts_the_stripes(count):
    stripes = painted(QUARTERS.reshape(1, 4, 3)[:, :count], 40, 20)
    assert len(ImaBag({"adaptive": "true"}).generate(stripes).instances) == count


def test_texture_tells_stripes_from_their_mean_colour_and_direction():
    generator = ImaBag({"texture": True, "regions": 1})
    stripes = np.tile(np.uint8([100, 140])[None, :, None], (40, 20, 3))
    plain, upright, lying = (
        generator.generate(Picture.of(pixels)).instances[0]
        for pixels in (np.full_like(stripes, 120), stripes, stripes.transpose(1, 0, 2))
    )
    assert plain == pytest.approx([120 / 255] * 3 + [0] * 3, abs=1e-5)
    assert upright == pytest.approx([120 / 255] * 3 + [2 * (39 / 255) ** 0.5, 0, 0], abs=1e-4)
    assert lying == pytest.approx(upright[[0, 1, 2, 4, 3, 5]])


@pytest.mark.parametrize(
    ("layout", "shape"),
    {
        "sbn": (9, 15),
        "row": (6, 9),
        "sb": (16, 12),
        "two-sbn": (72, 32),
        "two-sb": (240, 26),
    }.items(),
)
def test_each_layout_has_its_size_and_starts_with_the_colour_in_its_box(layout, shape):
    ramps = np.dstack([*np.indices((128, 128))[::-1] * 2, np.zeros((128, 128))]).astype(np.uint8)
    bag = MaronRatan({"layout": layout}).generate(Picture.of(ramps))
    assert bag.instances.shape == shape
    assert (bag.boxes[:, :2] < bag.instances[:, :2]).all()
    assert (bag.instances[:, :2] < bag.boxes[:, 2:]).all()


def test_sbn_on_ramps_has_a_closed_form():
    cells = np.dstack([*np.indices((8, 8)), np.ones((8, 8))])
    centre = blobs_with_neighbours(cells)[0][4]
    assert centre.tolist() == [3.5, 3.5, 1, -2, 0, 0, 2, 0, 0, 0, -2, 0, 0, 2, 0]


def test_yang_distance_is_correlation_and_ignores_lighting_and_mirroring():
    pixels = noise(1, (48, 64, 3)) // 2
    bag, relit, mirrored, flat = (
        Yang().generate(Picture.of(one)).instances
        for one in (pixels, 2 * pixels + 1, pixels[:, ::-1], 0 * pixels)
    )
    assert bag.shape == (40, 64)
    correlation = np.corrcoef(bag[3], bag[9])[0, 1]
    assert np.sum((bag[3] - bag[9]) ** 2) == pytest.approx(128 * (1 - correlation), rel=1e-4)
    assert relit == pytest.approx(bag, abs=1e-4)
    assert mirrored[20] == pytest.approx(bag[0], abs=1e-4)
    assert not flat.any()
