"""The quality of `dino` with `auto`: `python -m benchmarks.ranking [PART ...]`."""

from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from unittest.mock import patch

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks import inputs
from benchmarks.papers_common import timed_map
from benchmarks.ranking_play import ROUNDS, LabelledSet, box_scores, play
from benchmarks.synthetic import perturbed
from patchseek import Bag, Example, Generator, Index
from patchseek.bags import WHOLE_IMAGE, boxes_of_labels
from patchseek.learner import DrawnBox
from patchseek.likeness import comparable
from patchseek.reading import read_picture
from patchseek.registry import Registry
from patchseek_auto import codes, expert, model, space
from patchseek_auto.learner import Auto
from patchseek_cli.research.datasets import masked_images
from patchseek_cli.research.measures import mask_scores
from patchseek_dino.encoder import Encoder
from patchseek_dino.generator import DETAILS, Dino

SETS = ("plankton", "aerial", "logos", "objects", "leaves", "scenes")
BOXED_SETS = ("logos", "aerial")
PEER_RULES = ("average-vector", "best-score", "linear-svm")


class ClassToken(Generator):
    """What the alternatives index: the float32 class token of the image at 224 x 224."""

    name = "class-token"
    metric = "cosine"
    working_size = 4096

    @cached_property
    def encoder(self):
        return Encoder(engine="onnx-float32")

    def describe(self, picture, regions):
        view = Image.fromarray(picture.pixels).resize((224, 224), Image.Resampling.BICUBIC)
        return Bag(self.encoder.encode(np.asarray(view))[0][None])


def table(header, rows):
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        cells = (f"{cell:.3f}".lstrip("0") if isinstance(cell, float) else cell for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def rounds(figures):
    return ", ".join(f"{figure:.3f}".lstrip("0") for figure in figures)


def played(data, index, learner=None, **options):
    learner = learner or Auto()
    return play(learner, learner.prepared_index(index), data.classes, data.queries(), **options)


def peers(sets):
    def row(name):
        data, rules = sets(name), map(Registry().learner, PEER_RULES)
        tokens, ours = data.index(ClassToken()), played(data, data.index(Dino()))
        best = np.max([played(data, tokens, rule).by_round for rule in rules], axis=0)
        errors = f"{1 - best[-1]:.4f}", f"{1 - ours.by_round[-1]:.4f}"
        return name, rounds(best), rounds(ours.by_round), *errors, f"{ours.made_worse:.1%}"

    table(["Set", "Best peer", "Patchseek", "Peer's error", "Ours", "Made worse"], map(row, SETS))


def parts(sets):
    def share(value):
        return [patch.object(model, "region_share", lambda *_: value)]

    def changed(**arrays):
        return lambda bags: replace(bags, **{name: make(bags) for name, make in arrays.items()})

    plain = {"shrinking": 0.0, "whitening": 0.25}
    variants = {
        "Everything": ([], changed()),
        "Whole images alone": (share(0.0), changed()),
        "Regions alone": (share(1.0), changed()),
        "A fixed, even mix": (share(0.5), changed()),
        "No search for witnesses": ([patch.object(expert, "WITNESS_STEPS", 0)], changed()),
        "Whitening in place of the learned space": (
            [
                patch.object(codes, n, getattr(codes, n)._replace(**plain))
                for n in ("WHOLE", "REGION")
            ],
            changed(),
        ),
        "No texture": ([], changed(whole=lambda bags: bags.whole[:, :384])),
        "No prominence": ([], changed(instances=lambda bags: comparable(bags.instances, "cosine"))),
    }
    indexes = {name: sets(name).index(Dino()) for name in SETS[:4]}

    def cell(name, patches, change):
        with ExitStack() as stack:
            for one in patches:
                stack.enter_context(one)
            index = Index([change(indexes[name].shards[0])], "cosine")
            return rounds(played(sets(name), index, measured=(0, ROUNDS)).by_round)

    rows = ([title, *(cell(name, *how) for name in indexes)] for title, how in variants.items())
    table(["Method", *indexes], rows)


def detail(sets):
    def row(name, level):
        data, dino = sets(name), Dino({"detail": level})
        index = data.index(dino)
        plain, boxed = played(data, index), played(data, index, draw=partial(data.draw, dino))
        frames = [(label, row, WHOLE_IMAGE) for label, row, _ in plain.shown]
        scores = (rounds(box_scores(shown, data.boxes)) for shown in (plain.shown, frames))
        return name, level, rounds(plain.by_round), rounds(boxed.by_round), *scores

    rows = (row(name, level) for name in BOXED_SETS for level in DETAILS)
    table(["Set", "Detail", "Plain", "Boxed example", "Pointing, IoU", "Whole image"], rows)


def cost(sets):
    def row(level):
        data, dino = sets("aerial"), Dino({"detail": level})
        pictures = [read_picture(data.folder / file, dino.working_size) for file in data.files[:32]]
        bags, milliseconds = timed_map(dino.generate, pictures)
        size = np.mean([bag.instances.nbytes + bag.whole.nbytes for bag in bags])
        return level, f"{milliseconds:.0f}", f"{size / 1000:.0f}"

    table(["Detail", "ms an image", "kB an image"], map(row, DETAILS))


def outlines(sets):
    """Each image is its own example, once as it is and once with a box around its figure."""
    dino, pairs = Dino(), masked_images(sets("logos").folder.parent / "masks")
    pictures = [read_picture(image, dino.working_size) for image, _ in pairs]
    index = Auto().prepared_index(Index.of(list(map(dino.generate, pictures)), "cosine"))
    scores = []
    for row, (picture, (_, file)) in enumerate(zip(pictures, pairs, strict=True)):
        with Image.open(file) as image:
            truth = np.asarray(image.convert("L")) > 127
        box = tuple(boxes_of_labels(truth.astype(int), 2)[1].tolist())
        masks = []
        for drawn in ((), (DrawnBox(box, dino.describe_box(picture, box)),)):
            heat = Auto().fit(index, [Example.at(index, row, True, drawn)]).heat(index[row])
            enlarged = Image.fromarray(heat).resize(truth.shape[::-1], Image.Resampling.BILINEAR)
            masks.append(np.asarray(enlarged) >= 0.5)
        masks.append(np.outer(truth.any(axis=1), truth.any(axis=0)))
        scores.append([mask_scores(mask, truth)["IoU"] for mask in masks])
    table(["Outline IoU", "With a box", "The box itself"], [np.mean(scores, axis=0).tolist()])


@contextmanager
def _without_shortcuts():
    """Float codes of 384 values, every support vector, and no linear pass."""

    def unrounded(self, vectors, metric):
        mapped = (comparable(vectors, metric) - self.centre) @ self.matrix
        return comparable(mapped, "cosine") * space.CODE_SCALE

    with (
        patch.object(space.Space, "encode", unrounded),
        patch.object(codes, "REGION", codes.REGION._replace(dimensions=384)),
        patch.object(expert, "WEAKEST_SUPPORT", 0),
        patch.object(model, "best_products", lambda _, offsets, __: np.zeros(len(offsets) - 1)),
    ):
        yield


def shortcuts(sets, size=10_000, queries=24):
    """On the real sets, and on each one's bags perturbed to make a larger set."""

    def row(name, count):
        data = sets(name)
        index, classes, asked = data.index(Dino()), data.classes, data.queries()
        if count:
            origins = np.arange(count) % len(index)
            index = Index([perturbed(index.shards[0], origins, np.random.default_rng(0))], "cosine")
            classes = {label: members[origins] for label, members in classes.items()}
            asked = asked[:: len(asked) // queries]
        last = partial(play, classes=classes, queries=asked, measured=[ROUNDS])
        short = last(Auto(), Auto().prepared_index(index)).by_round
        with _without_shortcuts():
            coder = codes.learn_coder(index)
            prepared = coder.encode(index.shards[0])._asdict() | coder.arrays()
            exact = last(
                Auto({"shortlist": len(index)}), replace(index, prepared=prepared)
            ).by_round
        return name, f"{len(index):,}", f"{exact[-1]:.4f}", f"{short[-1]:.4f}"

    rows = (row(name, count) for name in SETS[:3] for count in (0, size))
    table(["Set", "Images", "Without shortcuts", "Default"], rows)


def main():
    choices = {part.__name__: part for part in (peers, parts, detail, cost, outlines, shortcuts)}
    parser = inputs.parser_for(__doc__)
    parser.add_argument("parts", nargs="*", default=list(choices), help=", ".join(choices))
    arguments = parser.parse_args()
    threadpool_limits(1)
    sets = cache(lambda name: LabelledSet(arguments.sets / name, arguments.keep / "bags"))
    for name in arguments.parts:
        choices[name](sets)


if __name__ == "__main__":
    main()
