"""Runs every method through a protocol."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from patchseek import PatchseekError
from patchseek_cli.research import datasets, figures
from patchseek_cli.research.cache import Described, describe_all
from patchseek_cli.research.measures import area_under_roc, best_threshold, mask_scores
from patchseek_cli.research.methods import Method
from patchseek_cli.research.ranking import Ranker
from patchseek_cli.research.results import Experiment, Outcome, Trial
from patchseek_cli.research.retrieval import PAGE, Draw, Query, feedback_queries, fixed_draws

EXAMPLES = {"5p5n": 5, "10p10n": 10}
T = TypeVar("T")


@dataclass(frozen=True)
class Plan:
    seed: int
    runs: int
    shown: int
    queries: int
    rounds: int
    fresh: bool
    folds: int


def progress(items: Iterable[T], title: str) -> Iterable[T]:
    return tqdm(items, title, leave=False, disable=None)


class Collection:
    """Labelled images with every generator's bags. An unreadable image is left out for all."""

    def __init__(self, path: Path, methods: Sequence[Method], cache: Path, seed: int) -> None:
        images = datasets.labelled_images(path)
        generators = {m.generator.fingerprint(): m.generator for m in methods if m.generator}
        self.described: dict[str, Described] = {
            fingerprint: describe_all(generator, images.folder, list(images.labels), cache)
            for fingerprint, generator in generators.items()
        }
        unreadable = {f: why for d in self.described.values() for f, why in d.unreadable.items()}
        self.notes = images.notes + [f"Left out {f}: {why}" for f, why in unreadable.items()]
        files = [file for file in images.labels if file not in unreadable]
        # Rows in folder order would give the classes away, through ties or to a learner.
        self.files = [files[i] for i in np.random.default_rng([seed, 1]).permutation(len(files))]
        self.classes = images.classes(self.files)
        if not self.classes:
            raise PatchseekError(" ".join(["No labelled image is readable.", *self.notes[:3]]))

    def experiment(self, protocol: str, methods: Sequence[Method], plan: Plan) -> Experiment:
        trials: Sequence[Draw | Query]
        if protocol == "feedback":
            trials = feedback_queries(
                self.classes, self.files, plan.queries, plan.rounds, plan.fresh, plan.seed
            )
            headline = "mAP, marked images counted", f"Round {plan.rounds}"
            text = (
                f"{len(trials)} queries of one image among {len(self.files)}. Each round marks "
                f"the first {PAGE} {'unmarked ' * plan.fresh}images from their labels. The query "
                "counts as a hit but is left out of mAP."
            )
        else:
            count = EXAMPLES[protocol]
            trials = draws = fixed_draws(self.classes, count, plan.runs, plan.shown, plan.seed)
            headline, tested = ("Test images", "Precision"), len(draws[0].tested)
            text = (
                f"{len(draws)} draws of {count} positive and {count} negative images. Precision "
                f"and recall are of the first {min(plan.shown, tested)} of {tested} test images."
            )
        if too_small := len(self.classes) - len({trial.label for trial in trials}):
            text += f" Classes too small to be searched for: {too_small}."
        return Experiment(protocol, text, [self._play(m, trials) for m in methods], headline)

    def _play(self, method: Method, trials: Sequence[Draw | Query]) -> Outcome:
        assert method.generator
        assert method.learner
        described = self.described[method.generator.fingerprint()]
        outcome = Outcome(method.name, method.settings())
        outcome.seconds["Generate"] = list(described.seconds.values())
        bags = [described.bags[file] for file in self.files]
        ranker = Ranker(method.learner, bags, method.generator.metric, outcome)
        outcome.trials = [trial.play(ranker.scores) for trial in progress(trials, method.name)]
        return outcome


def cross_validation(file: Path, methods: Sequence[Method], plan: Plan) -> Experiment:
    bags, positive = datasets.ready_bags(file)
    if min(positive.sum(), (~positive).sum()) < plan.folds:
        raise PatchseekError(f"{file.name} needs {plan.folds} bags of each label, or fewer --folds")
    order = np.random.default_rng(plan.seed).permutation(len(bags))
    bags, positive = [bags[row] for row in order], positive[order]
    folds = np.argsort(np.argsort(positive, kind="stable")) % plan.folds
    outcomes = []
    for method in methods:
        assert method.learner
        outcomes.append(outcome := Outcome(method.name, method.settings()))
        ranker = Ranker(method.learner, bags, "euclidean", outcome)
        for fold in progress(range(plan.folds), f"{file.stem}: {method.name}"):
            held = folds == fold
            scores = ranker.scores({int(row): positive[row] for row in np.flatnonzero(~held)})
            guesses = scores[held] > best_threshold(scores[~held], positive[~held])
            measured = {
                ("Held-out bags", "Accuracy"): np.mean(guesses == positive[held]),
                ("Held-out bags", "AUC"): area_under_roc(scores[held], positive[held]),
            }
            outcome.trials.append(Trial("", str(fold + 1), measured))
    text = (
        f"{len(bags)} bags in {plan.folds} stratified folds. Accuracy uses the threshold that "
        "best splits the training bags; AUC needs none. Folds share training bags, so the "
        "intervals are a guide only."
    )
    return Experiment(f"bags: {file.stem}", text, outcomes)


def segmentation(folder: Path, methods: Sequence[Method]) -> Experiment:
    pairs = datasets.masked_images(folder)
    outcomes = [Outcome(method.name, method.settings()) for method in methods]
    outcomes += map(Outcome, figures.FIXED_GUESSES)
    generators = [method.generator for method in methods if method.generator]
    for generator in generators:
        generator.fetch()
    for image, mask in progress(pairs, "Segmenting"):
        truth, found = figures.read_mask(mask), []
        for generator, outcome in zip(generators, outcomes, strict=False):
            picture = figures.read_named(image, generator.working_size)
            with outcome.timing("Segment"):
                figure = figures.figure(generator, picture)
            found.append(figures.resized(figure, truth.shape))
        found += [guess(truth.shape) for guess in figures.FIXED_GUESSES.values()]
        for outcome, figure in zip(outcomes, found, strict=True):
            scores = {("Pixels", name): value for name, value in mask_scores(figure, truth).items()}
            outcome.trials.append(Trial("", image.name, scores))
    text = f"Figure against ground on {len(pairs)} images, beside two guesses that ignore them."
    return Experiment("masks", text, outcomes)
