"""Painted pictures with known answers."""

import zlib

import numpy as np
from PIL import Image, ImageDraw

COLOURS = {"red": (220, 30, 30), "green": (30, 190, 60), "blue": (40, 60, 220)}
SIZE = (160, 120)


def disc(colour, seed, size=SIZE):
    """A disc near the middle of a noisy grey ground. Every seed gives other pixels."""
    rng = np.random.default_rng([seed, zlib.crc32(colour.encode())])
    width, height = size
    image = Image.fromarray(rng.integers(110, 140, (height, width, 3), dtype=np.uint8))
    centre = np.array(size) * rng.uniform(0.45, 0.55, 2)
    radius = min(size) * rng.uniform(0.25, 0.3)
    ImageDraw.Draw(image).ellipse([*(centre - radius), *(centre + radius)], COLOURS[colour])
    return image


def paint_folder(folder, each=6):
    """COLOUR/NUMBER.png, for three colours."""
    for colour in COLOURS:
        (folder / colour).mkdir(parents=True, exist_ok=True)
        for number in range(each):
            disc(colour, number).save(folder / colour / f"{number}.png")
    return folder
