"""The diffusion graph on growing collections, beside comparing every pair of bags.

The bags are those of the scenes and the leaves, drawn again and again with noise added. The time
for every pair is scaled up from a sample of rows, which also give the true neighbours.
"""

import time

import numpy as np

from benchmarks.papers_common import pictures_and_classes, timed_map
from patchseek import Bag, Example, Index
from patchseek.likeness import evenly
from patchseek_cli.research.summary import Table
from patchseek_diffusion.graph import Graph
from patchseek_diffusion.hausdorff import shortlist_distances
from patchseek_diffusion.learner import Diffusion
from patchseek_texture.generators import RandomWalk

SIZES = (5_000, 50_000)
NOISE, SAMPLE, ADDED = 0.4, 100, 100


def noisy_copies(bags, count):
    rng = np.random.default_rng(0)
    regional = NOISE * np.concatenate([bag.instances for bag in bags]).std(axis=0)
    overall = NOISE * np.std([bag.whole for bag in bags], axis=0)
    drawn = (bags[row] for row in rng.integers(len(bags), size=count))
    return [
        Bag(rng.normal(b.instances, regional), whole=rng.normal(b.whole, overall)) for b in drawn
    ]


def exact_search(index):
    """Seconds to compare each pair once, and the share of true neighbours that the graph has."""
    graph, bags, rows = Graph.of(index, index.prepared), index.shards[0], evenly(len(index), SAMPLE)
    queries, everything = bags.take(rows), np.tile(np.arange(len(index)), (len(rows), 1))
    arrays = graph.space.instances(queries), queries.offsets, graph.space.instances(bags)
    began = time.perf_counter()
    distances = shortlist_distances(*arrays, bags.offsets, everything)
    seconds = (time.perf_counter() - began) * len(index) / len(rows) / 2
    true = np.argsort(distances, axis=1)[:, 1:11]
    return seconds, np.mean(list(map(np.isin, true, graph.neighbours[rows])))


def measure(learner, bags):
    index, grown = Index.of(bags[:-ADDED]), Index.of(bags)
    began = time.perf_counter()
    index = learner.prepared_index(index)
    built = time.perf_counter()
    learner.prepare(grown, index.prepared)
    added = time.perf_counter() - built
    marks = [[Example(bags[r], r % 2 == 0, r) for r in range(n, n + 49)] for n in range(10)]
    round_ms = timed_map(lambda some: learner.fit(index, some).score(), marks)[1]
    seconds, recall = exact_search(index)
    figures = (built - began, seconds, recall, added, round_ms)
    return [f"{len(index):,}", *(f"{figure:.2f}" for figure in figures)]


def run(arguments):
    step = 1 if arguments.full else 2
    folders = (arguments.data / name for name in ("scenes", "leaves"))
    pictures = [one for folder in folders for one in pictures_and_classes(folder, step)[0]]
    bags, learner = list(map(RandomWalk().generate, pictures)), Diffusion()
    learner.prepared_index(Index.of(bags))
    rows = [measure(learner, noisy_copies(bags, size + ADDED)) for size in SIZES]
    header = ["", "Build, s", "Every pair, s", "Neighbours found", f"Add {ADDED}, s", "Round, ms"]
    return Table("Diffusion graph, images", header, rows)
