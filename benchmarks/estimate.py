"""Coverage and width of "How many are left?" on real rankings: python -m benchmarks.estimate.

Each trial plays a session of 0, 1 or 3 rounds of 16 marks, freezes its ranking and marks a sample.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import betabinom

from patchseek import Example, Index
from patchseek.registry import Registry
from patchseek.settings import Settings
from patchseek_cli.research.cache import describe_all
from patchseek_cli.research.datasets import labelled_images
from patchseek_gateway.sampling.estimates import NO, UNMARKED, YES, estimate
from patchseek_gateway.sampling.strata import draw_more

ROUNDS, PAGE, SAMPLE = (0, 1, 3), 16, 100
HEADER = [
    "Set",
    "Trials",
    "Matches left",
    "Coverage",
    "Width",
    "Uniform: coverage",
    "Uniform: width",
    "Uniform with our model: width",
    "Cut-off: coverage",
    "Precision: stated",
    "Precision: true",
    "Precision: mean error",
]


def rankings(learner, index, classes, sessions, rng):
    """For each session and stage, whether each unmarked image matches, best first."""
    index, kinds = learner.prepared_index(index), list(classes.values())
    for session in range(sessions):
        matches = kinds[session % len(kinds)]
        marked = [int(rng.choice(np.flatnonzero(matches)))]
        for round_ in range(max(ROUNDS) + 1):
            examples = [Example(index[row], bool(matches[row]), row) for row in marked]
            order = np.argsort(-learner.fit(index, examples).score(), kind="stable")
            order = order[~np.isin(order, marked)]
            if round_ in ROUNDS:
                yield matches[order]
            marked += order[:PAGE].tolist()


def marked_on(truth, sample):
    labels = np.full(len(truth), UNMARKED)
    labels[sample] = np.where(truth[sample], YES, NO)
    return labels


def trial(truth, rng, size=SAMPLE):
    sample = draw_more(len(truth), np.array([], int), size, rng)
    labels = marked_on(truth, sample)
    (left, cutoff), unmarked = estimate(labels, sample), labels == UNMARKED
    true_left = truth[unmarked].sum()

    # The peer is the Jeffreys interval, which is narrower than the exact one.
    uniform = rng.choice(len(truth), size, replace=False)
    hits = truth[uniform].sum()
    low, high = betabinom(len(truth) - size, hits + 0.5, size - hits + 0.5).interval(0.9)
    low *= hits > 0
    modelled, _ = estimate(marked_on(truth, uniform), uniform)
    figures = [
        true_left,
        left.low <= true_left <= left.high,
        left.high - left.low,
        low <= truth.sum() - hits <= high,
        high - low,
        modelled.high - modelled.low,
    ]
    if cutoff is None:
        return [*figures, *[np.nan] * 4]
    true = truth[: cutoff.rank][unmarked[: cutoff.rank]].mean()
    stated = cutoff.precision
    return [*figures, cutoff.low <= true <= cutoff.high, stated, true, abs(stated - true)]


def summary(name, trials):
    forms = (".1f", ".1%", ".1f", ".1%", ".1f", ".1f", ".1%", ".2f", ".2f", ".2f")
    return [name, len(trials), *map(format, np.nanmean(np.array(trials, float), 0), forms)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["aerial", "logos", "objects", "plankton"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--cache", type=Path, default=Settings().cache / "eval")
    parser.add_argument("--generator", default="dino")
    parser.add_argument("--learner", default="auto")
    parser.add_argument("--sessions", type=int, default=121)
    options, registry = parser.parse_args(), Registry()
    generator, learner = registry.generator(options.generator), registry.learner(options.learner)
    print("|", " | ".join(HEADER), "|\n|", " --- |" * len(HEADER))
    for name in options.sets:
        images, rng = labelled_images(options.data / name), np.random.default_rng(1)
        # Files come sorted by class, which must not decide ties.
        files = rng.permutation(list(images.labels)).tolist()
        bags = describe_all(generator, images.folder, files, options.cache).bags
        index = Index.of(list(bags.values()), generator.metric)
        truths = rankings(learner, index, images.classes(list(bags)), options.sessions, rng)
        row = summary(name, [trial(truth, rng) for truth in truths])
        print("|", " | ".join(map(str, row)), "|", flush=True)


if __name__ == "__main__":
    main()
