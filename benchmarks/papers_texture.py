"""Random-walk segmentation beside scikit-image's normalised cut, on the same pictures."""

import numpy as np

from benchmarks.papers_common import compared_rows, timed_map
from patchseek.label_maps import figure_of
from patchseek.reading import read_picture
from patchseek_cli.research.datasets import masked_images
from patchseek_cli.research.figures import read_mask, resized
from patchseek_cli.research.measures import mask_scores
from patchseek_cli.research.summary import Table
from patchseek_texture.generators import RandomWalk
from patchseek_texture.regions import normalised_cut

FOR_MASKS = {"by_contrast": True, "smoothing": 8}


def run(arguments):
    pairs = masked_images(arguments.data / "masks")
    pictures = [read_picture(image, 128) for image, _ in pairs]
    truths = [read_mask(mask) for _, mask in pairs]
    segmenters = {
        "scikit-image, 100 superpixels": lambda one: figure_of(normalised_cut(one.pixels, 100)),
        "random-walk": RandomWalk().figure,
        "random-walk, for masks": RandomWalk(FOR_MASKS).figure,
        "random-walk, for masks, with colour": RandomWalk(FOR_MASKS | {"colour": True}).figure,
    }
    results = {}
    for name, segment in segmenters.items():
        found, milliseconds = timed_map(segment, pictures)
        overlaps = [
            mask_scores(resized(figure, truth.shape), truth)["IoU"]
            for figure, truth in zip(found, truths, strict=True)
        ]
        results[name] = milliseconds, np.array(overlaps)
    header = ["", "ms an image", "Times faster", "IoU", "Less the peer's"]
    return Table(f"Segmentation, {len(pairs)} images", header, compared_rows(results))
