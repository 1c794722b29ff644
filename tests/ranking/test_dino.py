"""The `dino` generator's views and regions, and with `auto` on real photographs."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from patchseek import Example, Index, Picture
from patchseek.learner import DrawnBox
from patchseek.reading import read_picture
from patchseek_auto.learner import Auto
from patchseek_cli.research.measures import average_precision
from patchseek_dino.generator import Dino
from patchseek_dino.regions import group_patches, largest_pieces
from patchseek_dino.views import coverage, grid_for, tiles_of, window_around


@pytest.mark.parametrize("stretch", [1, 1.5, 3, 8, 16, 40])
def test_a_grid_keeps_the_picture_s_shape(stretch):
    rows, columns = grid_for(1000 * stretch, 1000, 256)
    assert columns / rows == pytest.approx(stretch, rel=0.2)
    assert grid_for(1000, 1000 * stretch, 256)[0] == pytest.approx(columns, rel=0.1)
    assert 190 <= rows * columns <= 600


@pytest.mark.parametrize("grid", [(36, 36), (28, 46), (6, 96), (96, 2)])
def test_tiles_cover_a_grid_once(grid):
    covered = np.zeros(grid, int)
    for tile in tiles_of(grid, 256):
        covered[tile] += 1
        assert covered[tile].size <= 450
    assert (covered == 1).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_window_holds_all_of_its_box(seed):
    rng = np.random.default_rng(seed)
    box = tuple(np.sort(rng.random((2, 2)), axis=0).ravel())
    window = window_around(box, rng.choice([1.2, 4, np.inf]))
    areas = [(x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in (box, window)]
    assert coverage(box, window, (7, 9)).mean() * areas[1] == pytest.approx(areas[0])


def test_like_patches_are_one_group_boxed_at_its_largest_piece():
    patches = np.tile(np.float32([1, 0]), (10, 10, 1))
    patches[1, 1] = patches[5:8, 6:9] = 0, 1
    labels = group_patches(patches, 2)
    assert np.array_equal(labels == labels[1, 1], patches[..., 1] == 1)
    assert np.allclose(largest_pieces(labels)[labels[1, 1]], [0.6, 0.5, 0.9, 0.8])


def test_fine_detail_outlines_a_small_thing(weights_file):
    def scene(seed, x, y):
        noise = np.random.default_rng(seed).integers(120, 130, (600, 800, 3), np.uint8)
        image = Image.fromarray(noise)
        ImageDraw.Draw(image).regular_polygon((x, y, 24), 3, fill=(220, 20, 20))
        return Picture.of(np.asarray(image))

    dino, pictures = Dino({"detail": "fine"}), [scene(0, 200, 150), scene(1, 680, 480)]
    index = Auto().prepared_index(Index.of([dino.generate(p) for p in pictures], "cosine"))
    box = (0.22, 0.21, 0.28, 0.28)
    example = Example.at(index, 0, True, (DrawnBox(box, dino.describe_box(pictures[0], box)),))
    x0, y0, x1, y1 = Auto().fit(index, [example]).boxes(index.take([1]))[0]
    assert x0 < 0.85 < x1 < x0 + 0.2
    assert y0 < 0.8 < y1 < y0 + 0.2


def test_marks_teach_it_an_object_among_recurring_backgrounds(weights_file, shared_data):
    dino, files = Dino(), sorted((shared_data / "objects").glob("*/*"))[::3]
    bags = [dino.generate(read_picture(file, dino.working_size)) for file in files]
    index = Auto().prepared_index(Index.of(bags, "cosine"))
    kinds, marked = np.array([file.parent.name for file in files]), np.arange(len(files)) % 5 == 0
    for kind in set(kinds):
        examples = [Example.at(index, row, kinds[row] == kind) for row in np.flatnonzero(marked)]
        scores = Auto().fit(index, examples).score(~marked)[~marked]
        assert average_precision((kinds[~marked] == kind)[np.argsort(-scores)]) > 0.9
