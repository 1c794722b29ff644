"""Folders of image files for the benchmarks, made from the public sets and kept between runs."""

import argparse
import csv
import random
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

SETS = ("logos", "objects", "aerial", "scenes", "leaves", "plankton")
# Plankton are tiny, and would flatter any rate.
PHOTO_SETS = SETS[:-1]


def parser_for(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--sets", type=Path, default=Path(__file__).parents[2] / "shared" / "data")
    parser.add_argument(
        "--keep",
        type=lambda text: Path(text).resolve(),
        default=Path(tempfile.gettempdir()).resolve() / "patchseek-benchmarks",
        help="where built inputs and collections are kept, for every benchmark to share",
    )
    return parser


def labelled_files(sets, names=PHOTO_SETS):
    """(file, label) for every image of these sets, in a mixed and repeatable order."""
    found = {}
    for name in names:
        found |= {file: f"{name}-{file.parent.name}" for file in sorted((sets / name).glob("*/*"))}
        if (sets / name / "labels.csv").exists():
            with (sets / name / "labels.csv").open(newline="") as table:
                for row in csv.DictReader(table):
                    found[sets / name / "images" / Path(row["file"]).name] = (
                        f"{name}-{row['label']}"
                    )
    return random.Random(0).sample(list(found.items()), len(found))


@contextmanager
def unless_made(folder):
    """True if `folder` has to be filled. One that an earlier run left half full is emptied."""
    receipt = folder.with_name(f"{folder.name}.done")
    is_missing = not (receipt.exists() and folder.exists())
    if is_missing:
        receipt.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    yield is_missing
    receipt.touch()


def _folder(arguments, kind, count, write):
    folder, sources = arguments.keep / f"{kind}-{count}", labelled_files(arguments.sets)
    with unless_made(folder) as is_missing:
        for number in range(count if is_missing else 0):
            file, label = sources[number % len(sources)]
            (folder / label).mkdir(exist_ok=True)
            write(file, folder / label / f"{number}.jpg", np.random.default_rng(number))
    for file in folder.glob("*/*"):
        file.read_bytes()  # Or whichever side runs first would alone wait for the disk.
    return folder


def files_in(folder):
    """In the order in which they were made, which mixes the sets."""
    return sorted(folder.glob("*/*"), key=lambda file: int(file.stem))


def photos(arguments, count):
    """Files of the sets, as they are."""
    return _folder(arguments, "photos", count, lambda file, to, _: shutil.copyfile(file, to))


def crops(arguments, count):
    """Random crops of 70% to 100% a side, half of them mirrored. No two are the same file."""

    def write(file, target, rng):
        with Image.open(file) as image:
            size = np.array(image.size)
            kept = size * rng.uniform(0.7, 1, 2)
            corner = (size - kept) * rng.random(2)
            crop = image.convert("RGB").crop((*corner, *(corner + kept)))
        (ImageOps.mirror(crop) if rng.random() < 0.5 else crop).save(
            target, quality=85, comment=target.name
        )

    return _folder(arguments, "crops", count, write)


def camera_photos(arguments, count):
    """Enlarged to 4000 x 3000, with grain so that they weigh about as much as a phone's."""
    grain = np.random.default_rng(0).integers(-7, 8, (3000, 4000, 1), np.int16)

    def write(file, target, _):
        with Image.open(file) as image:
            large = np.asarray(image.convert("RGB").resize((4000, 3000), Image.Resampling.BILINEAR))
        Image.fromarray((large + grain).clip(0, 255).astype(np.uint8)).save(target, quality=92)

    return _folder(arguments, "camera", count, write)
