"""Inputs and scoring that the papers' benchmarks share."""

import time

import numpy as np

from patchseek.reading import read_picture
from patchseek_cli.research.datasets import labelled_images
from patchseek_cli.research.measures import mean_and_spread


def pictures_and_classes(folder, step=1):
    images = labelled_images(folder)
    files = np.random.default_rng(0).permutation(list(images.labels)[::step]).tolist()
    return [read_picture(folder / file, 128) for file in files], images.classes(files)


def timed_map(function, items):
    """The results and the mean milliseconds for one, after a call that warms the function up."""
    function(items[0])
    began = time.perf_counter()
    results = [function(item) for item in items]
    return results, 1000 * (time.perf_counter() - began) / len(items)


def precisions(draws, score):
    return np.array([draw.play(score).scores["Test images", "Precision"] for draw in draws])


def compared_rows(results):
    """From {name: (milliseconds, a quality per trial)}, with the peer first."""
    peer_time, peer_quality = next(iter(results.values()))
    return [
        [
            name,
            f"{milliseconds:.2f}",
            f"{peer_time / milliseconds:.1f}",
            f"{quality.mean():.3f}",
            "{0:+.3f} ± {2:.3f}".format(*mean_and_spread(quality - peer_quality)),
        ]
        for name, (milliseconds, quality) in results.items()
    ]
