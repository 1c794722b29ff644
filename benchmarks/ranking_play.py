"""A simulated user who marks results from the true labels, and the sets that it searches."""

import csv
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from PIL import Image

from patchseek import Example, Index
from patchseek.generator import BOX_PICTURE_SIZE
from patchseek.learner import DrawnBox
from patchseek.reading import read_picture
from patchseek_cli.research.cache import describe_all
from patchseek_cli.research.datasets import image_files, labelled_images
from patchseek_cli.research.measures import average_precision

ROUNDS, PAGE, QUERIES = 3, 16, 240
SMALLEST_CLASS, LARGEST_SHARE, MOST_PER_CLASS = 20, 0.3, 20


class LabelledSet:
    def __init__(self, folder, cache):
        images = labelled_images(folder)
        # Images that labels.csv leaves out stay in as distractors.
        images.labels.update(
            {file: set() for file in image_files(folder) if file not in images.labels}
        )
        self.folder, self.cache = folder, cache
        self.files = np.random.default_rng(0).permutation(list(images.labels)).tolist()
        self.classes = {
            label: members
            for label, members in images.classes(self.files).items()
            if SMALLEST_CLASS <= members.sum() <= LARGEST_SHARE * len(members)
        }

    def index(self, generator):
        bags = describe_all(generator, self.folder, self.files, self.cache).bags
        return Index.of([bags[file] for file in self.files], generator.metric)

    def queries(self):
        """(label, example row)"""
        rng, each = np.random.default_rng(0), min(MOST_PER_CLASS, QUERIES // len(self.classes))
        return [
            (label, int(row))
            for label, members in self.classes.items()
            for row in rng.choice(np.flatnonzero(members), each, replace=False)
        ]

    @cached_property
    def boxes(self):
        """True boxes in fractions of the image, by (label, row)."""
        found, rows = defaultdict(list), {file: row for row, file in enumerate(self.files)}
        with (self.folder / "labels.csv").open(newline="") as table:
            for line in csv.DictReader(table):
                if line["x0"]:
                    with Image.open(self.folder / line["file"]) as image:
                        box = [float(line[name]) for name in ("x0", "y0", "x1", "y1")]
                        box = np.clip(np.divide(box, image.size * 2), 0, 1)
                    found[line["label"], rows[line["file"]]].append(tuple(box))
        return dict(found)

    def draw(self, generator, label, row):
        picture = read_picture(self.folder / self.files[row], BOX_PICTURE_SIZE)
        boxes = self.boxes.get((label, row), [])[:1]
        return tuple(DrawnBox(box, generator.describe_box(picture, box)) for box in boxes)


@dataclass
class Played:
    """precisions: average precision by query and round. shown: (label, row, box) of true matches
    on the page after one round."""

    precisions: list = field(default_factory=list)
    shown: list = field(default_factory=list)

    @property
    def by_round(self):
        return np.mean(self.precisions, axis=0)

    @property
    def made_worse(self):
        return np.mean([rounds[-1] < rounds[0] - 0.01 for rounds in self.precisions])


def play(learner, index, classes, queries, draw=lambda label, row: (), measured=range(ROUNDS + 1)):
    """Images marked yes count as ranked first, and the example itself is left out."""
    played = Played()
    for label, first in queries:
        wanted, unmarked = classes[label], np.arange(len(index)) != first
        examples, precisions = [Example.at(index, first, True, draw(label, first))], []
        for number in range(ROUNDS + 1):
            model = learner.fit(index, examples)
            scores = model.score_first(len(index) if number in measured else PAGE, unmarked)
            order = np.argsort(-scores, kind="stable")
            order = order[unmarked[order]]
            found = np.ones((wanted & ~unmarked).sum() - 1, bool)
            if number in measured:
                precisions.append(average_precision(np.concatenate([found, wanted[order]])))
            page = order[:PAGE]
            if number == 1:
                boxes = zip(page, model.boxes(index.take(page)), strict=True)
                played.shown += [(label, row, box) for row, box in boxes if wanted[row]]
            examples += [Example.at(index, int(row), bool(wanted[row])) for row in page]
            unmarked[page] = False
        played.precisions.append(precisions)
    return played


def box_scores(shown, truth):
    """How often a box's centre lies on the object, and its mean IoU with the best true box."""
    points, overlaps = [], []
    for label, row, box in shown:
        if (label, row) in truth:
            box, true = np.asarray(box), np.array(truth[label, row])
            centre = (box[:2] + box[2:]) / 2
            points.append(((true[:, :2] <= centre) & (centre <= true[:, 2:])).all(axis=1).any())
            sides = np.minimum(true[:, 2:], box[2:]) - np.maximum(true[:, :2], box[:2])
            both = sides.clip(0).prod(axis=1)
            areas = (true[:, 2:] - true[:, :2]).prod(axis=1) + (box[2:] - box[:2]).prod()
            overlaps.append((both / (areas - both)).max())
    return np.mean(points), np.mean(overlaps)
