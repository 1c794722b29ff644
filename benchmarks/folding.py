"""False and missed folds on the labelled sets: python -m benchmarks.folding [DATA_FOLDER]."""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance

from patchseek.glimpses import glimpse_of, unpack
from patchseek.reading import decode
from patchseek_cli.research.datasets import labelled_images
from patchseek_gateway.searching.twins import Shots, group_twins

SETS = ("plankton", "aerial", "logos", "objects", "leaves", "scenes")
EDITED = 60


def groups_of(glimpses, sizes, as_burst):
    seconds = np.full(len(sizes), 0.0 if as_burst else np.nan)
    return group_twins(Shots(unpack(glimpses), np.array(sizes), seconds, np.zeros(len(sizes))))


def recompressed(image, _other):
    file = io.BytesIO()
    image.save(file, "JPEG", quality=60)
    return Image.open(file)


def halved(image, _other):
    return image.resize((image.width // 2, image.height // 2), Image.Resampling.LANCZOS)


def darkened(image, _other):
    return ImageEnhance.Brightness(image).enhance(0.95)


def moved(share):
    def move(image, _other):
        matrix = (1 - share, 0, share * image.width, 0, 1 - share, 0)
        return image.transform(image.size, Image.AFFINE, matrix, Image.Resampling.BILINEAR)

    return move


def with_object(image, other):
    """The middle of another picture, a twelfth as wide and high, on the same background."""
    edited, (width, height) = image.copy(), other.size
    middle = other.crop((width / 3, height / 3, 2 * width / 3, 2 * height / 3))
    patch = middle.resize((max(1, image.width // 12), max(1, image.height // 12)))
    edited.paste(patch, (image.width // 5, image.height // 2))
    return edited


EDITS = {
    "JPEG 60": (recompressed, False),
    "Half size": (halved, False),
    "5% darker": (darkened, False),
    "Burst, moved 1%": (moved(0.01), True),
    "Burst, moved 2%": (moved(0.02), True),
    "Object added": (with_object, False),
    "Burst, object added": (with_object, True),
}


def measure(folder):
    labels = labelled_images(folder).labels
    files, glimpses, sizes, kept = list(labels), [], [], []
    for position, file in enumerate(files):
        decoded = decode(folder / file, 384)
        glimpses.append(glimpse_of(decoded.image))
        sizes.append(decoded.full_size)
        if position % (len(files) // EDITED) == 0:
            kept.append(decoded.image)
    cells = [folder.name, len(files)]
    for as_burst in (False, True):
        groups = groups_of(glimpses, sizes, as_burst)
        pairs = [(files[group[0]], files[member]) for group in groups for member in group[1:]]
        cells.append(f"{len(pairs)} ({sum(labels[a] != labels[b] for a, b in pairs)})")
    for edit, as_burst in EDITS.values():
        pairs = [(image, edit(image, kept[i - len(kept) // 2])) for i, image in enumerate(kept)]
        folded = [
            len(groups_of([glimpse_of(a), glimpse_of(b)], [a.size, b.size], as_burst)) == 1
            for a, b in pairs
        ]
        cells.append(f"{np.mean(folded):.0%}")
    return cells


def main():
    data = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
    header = ["Set", "Images", "Folded (other label)", "As one burst (other label)", *EDITS]
    for row in (header, ["---"] * len(header), *(measure(data / name) for name in SETS)):
        print("|", " | ".join(map(str, row)), "|")


if __name__ == "__main__":
    main()
