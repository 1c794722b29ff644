"""Labelled data on disk: classes of images, images with masks, and ready bags."""

from __future__ import annotations

import os
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from patchseek import Bag, PatchseekError
from patchseek.bags import Array
from patchseek.sniffing import HEAD_BYTES, verdict
from patchseek.tables import Row, read_table


@dataclass(frozen=True)
class LabelledImages:
    """`labels` maps a path within `folder` to its labels. An image with none is a distractor."""

    folder: Path
    labels: dict[str, set[str]]
    notes: list[str]

    def classes(self, files: list[str]) -> dict[str, Array]:
        """For each label, a mask over `files`."""
        masks: dict[str, Array] = defaultdict(lambda: np.zeros(len(files), bool))
        for row, file in enumerate(files):
            for label in self.labels[file]:
                masks[label][row] = True
        return dict(sorted(masks.items()))


def image_files(folder: Path) -> list[str]:
    """Paths within `folder`, with broken images but without hidden files or other kinds."""
    found, visited = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "@eaDir")))
        if (real := Path(parent).resolve()) in visited:
            folders.clear()
            continue
        visited.add(real)
        files = (Path(parent, name) for name in names if not name.startswith("."))
        found += [file.relative_to(folder).as_posix() for file in files if _may_be_image(file)]
    return sorted(found)


def _may_be_image(file: Path) -> bool:
    if not file.is_file():
        return False
    try:
        with file.open("rb") as opened:
            objection = verdict(file.name, opened.read(HEAD_BYTES))
    except OSError:
        return True  # Reading it will say why it is left out.
    return objection is None or objection[0] == "failed"


def labelled_images(path: Path) -> LabelledImages:
    """From a table of `file` and `label`, a folder with labels.csv, or a folder per class."""
    table = path if path.is_file() else path / "labels.csv"
    folder, files = table.parent, image_files(table.parent)
    if table.is_file():
        labels = _labels_from_table(table, files)
    else:
        labels = {file: {file.split("/")[0]} for file in files if "/" in file}
    # One class is enough beside unlabelled distractors.
    if len(set().union(*labels.values())) + (not all(labels.values())) < 2:
        raise PatchseekError(
            f"{path} needs two classes of images: a folder for each, or a labels.csv with the "
            "columns file and label"
        )
    left_out = len(files) - len(labels)
    notes = [f"Left out, since nothing gives their class: {left_out} images."] if left_out else []
    return LabelledImages(folder, labels, notes)


def _labels_from_table(table: Path, files: list[str]) -> dict[str, set[str]]:
    known = {_composed(file): file for file in files}
    labels: dict[str, set[str]] = defaultdict(set)
    spellings: dict[str, str] = {}
    for row in read_table(table.read_bytes(), ("file", "label"), table.name):
        label = " ".join(_composed(row["label"]).split())
        plain = "".join(filter(str.isprintable, label.casefold()))
        if (earlier := spellings.setdefault(plain, label)) != label:
            raise row.error(f"{label!r} is {earlier!r} further up: spell one class one way")
        labels[_listed_file(row, table.parent, known)].update([label] if label else [])
    return dict(sorted(labels.items()))


def _listed_file(row: Row, folder: Path, known: dict[str, str]) -> str:
    for spelling in (row["file"], row["file"].replace("\\", "/")):
        within = os.path.relpath(folder / spelling, folder)
        if file := known.get(_composed(Path(within).as_posix())):
            return file
    raise row.error(f"there is no image {row['file']!r} in {folder}")


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def has_masks(folder: Path) -> bool:
    return (folder / "images").is_dir() and (folder / "masks").is_dir()


def masked_images(folder: Path) -> list[tuple[Path, Path]]:
    """Each file in images/ with the file of the same stem in masks/."""
    images = image_files(folder / "images")
    masks = {Path(file).with_suffix(""): file for file in image_files(folder / "masks")}
    if not images:
        raise PatchseekError(f"{folder} needs pictures in images/ and their masks in masks/")
    if bare := [file for file in images if Path(file).with_suffix("") not in masks]:
        raise PatchseekError(f"images/{bare[0]} has no mask of the same name in masks/")
    return [
        (folder / "images" / file, folder / "masks" / masks[Path(file).with_suffix("")])
        for file in images
    ]


def bag_files(path: Path) -> list[Path]:
    return [file for file in sorted(path.glob("*")) or [path] if file.suffix == ".npz"]


def ready_bags(file: Path) -> tuple[list[Bag], Array]:
    """Bags with standardised features, and their labels, from the arrays `X`, `bag` and `y`."""
    shape = f"{file.name} needs finite numeric arrays X, bag and y, with a row per instance"
    try:
        with np.load(file, allow_pickle=False) as arrays:
            features, owners, labels = (arrays[name].astype(float) for name in ("X", "bag", "y"))
    except (KeyError, ValueError, TypeError, OSError, EOFError, BadZipFile) as error:
        raise PatchseekError(f"{shape} ({error})") from None
    owners, labels = owners.ravel(), labels.ravel()
    fits = features.ndim == 2 and features.size and len(features) == len(owners) == len(labels)
    if not fits or not all(np.isfinite(array).all() for array in (features, owners, labels)):
        raise PatchseekError(shape)
    deviations = features.std(axis=0)
    features = (features - features.mean(axis=0)) / np.where(deviations > 1e-12, deviations, 1)
    order = np.argsort(owners, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(owners[order])) + 1)
    bags = [Bag(features[rows].astype(np.float32)) for rows in members]
    return bags, np.array([labels[rows].max() > 0 for rows in members])
