"""ImaBag beside the same five steps built from MiniSom and scikit-image."""

import numpy as np
from minisom import MiniSom
from scipy.spatial.distance import cdist
from skimage.filters.rank import windowed_histogram
from skimage.graph import RAG
from skimage.measure import label

from benchmarks.papers_common import compared_rows, pictures_and_classes, precisions, timed_map
from patchseek import Bag
from patchseek_cli.research.ranking import Ranker
from patchseek_cli.research.results import Outcome
from patchseek_cli.research.retrieval import fixed_draws
from patchseek_cli.research.summary import Table
from patchseek_colour.imabag import ImaBag
from patchseek_mil.diverse_density import DiverseDensity

REGIONS, UPDATES = 4, 10_000


def peer_bag(picture):
    colours = picture.pixels / 255
    height, width = colours.shape[:2]
    y, x = np.meshgrid(np.linspace(0, 1, height), np.linspace(0, 1, width), indexing="ij")
    points = np.dstack([x, y, colours]).reshape(-1, 5)
    # MiniSom's own decay ends at a third of the starting width, so it starts narrower than ours.
    som = MiniSom(1, REGIONS, 5, sigma=0.5, learning_rate=0.5, random_seed=0)
    som.random_weights_init(points)
    som.train_random(points, UPDATES)
    clusters = cdist(points, som.get_weights()[0]).argmin(axis=1).reshape(height, width)
    around = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
    votes = windowed_histogram(clusters.astype(np.uint8), around, n_bins=REGIONS)
    isolated = np.take_along_axis(votes, clusters[..., None], 2)[..., 0] == 0
    blocks = label(np.where(isolated, votes.argmax(axis=2), clusters), -1, connectivity=2).ravel()
    sizes = np.bincount(blocks)
    sums = np.stack([np.bincount(blocks, channel) for channel in points[:, 2:].T], axis=1)
    graph = RAG(blocks.reshape(height, width), connectivity=2)

    def mean(block):
        return sums[block] / sizes[block]

    while len(graph) > REGIONS:
        if len(graph) > 2 * REGIONS:
            block = min(graph, key=sizes.__getitem__)
            into = max(graph[block], key=sizes.__getitem__)
        else:
            block = min(graph, key=lambda other: mean(other).sum())
            into = min(graph[block], key=lambda other: np.linalg.norm(mean(other) - mean(block)))
        graph.add_edges_from((into, other) for other in list(graph[block]) if other != into)
        graph.remove_node(block)
        sizes[into] += sizes[block]
        sums[into] += sums[block]
    return Bag(np.array([mean(block) for block in list(graph) or [1]]))


def run(arguments):
    step = 1 if arguments.full else 3
    pictures, classes = pictures_and_classes(arguments.data / "scenes", step)
    draws = fixed_draws(classes, examples=5, runs=40, shown=100 if arguments.full else 20, seed=0)
    results = {}
    for name, generate in {"MiniSom, scikit-image": peer_bag, "imabag": ImaBag().generate}.items():
        bags, milliseconds = timed_map(generate, pictures)
        ranker = Ranker(DiverseDensity(), bags, "euclidean", Outcome(name))
        results[name] = milliseconds, precisions(draws, ranker.scores)
    header = ["", "ms an image", "Times faster", "5p5n precision", "Less the peer's"]
    return Table(f"ImaBag, {len(pictures)} scenes", header, compared_rows(results))
