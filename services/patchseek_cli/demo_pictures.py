"""Paints the demo's collection: things cut out of scikit-image's sample pictures, on its textures.

Only files inside scikit-image's wheel are read, so nothing is downloaded.
"""

from __future__ import annotations

import datetime
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from random import Random

from PIL import ExifTags, Image, ImageDraw, ImageFilter, ImageOps

WIDTH, HEIGHT = 640, 480
FIRST_DAY = datetime.datetime(2024, 3, 1, 9)
SECOND = datetime.timedelta(seconds=1)
BURST_EVERY, BURST_LENGTH = 24, 3
SHUTTLE = [
    (415, 0), (432, 15), (436, 42), (446, 40), (454, 60), (454, 200), (464, 240), (452, 270),
    (385, 272), (373, 240), (385, 200), (381, 70), (388, 45), (400, 42), (402, 18),
]  # fmt: skip


@dataclass(frozen=True)
class Placed:
    name: str
    side: int
    turn: float
    x: int
    y: int


@dataclass(frozen=True)
class Scene:
    """`view` is the part of the ground that shows: its width, then x and y, each from 0 to 1."""

    path: str
    taken: datetime.datetime
    ground: str
    view: tuple[float, float, float]
    placed: list[Placed]


def _sample(name: str) -> Image.Image:
    with (files("skimage") / "data" / name).open("rb") as file:
        return Image.open(file).convert("RGB")


def _tinted(picture: Image.Image, dark: str, light: str) -> Image.Image:
    return ImageOps.colorize(ImageOps.autocontrast(picture.convert("L")), dark, light)


def _cut(picture: Image.Image, *shapes: tuple[int, int, int, int] | list) -> Image.Image:
    """What lies within the shapes: a tuple bounds an ellipse, and a list is a polygon."""
    mask = Image.new("L", picture.size)
    pen = ImageDraw.Draw(mask)
    for shape in shapes:
        (pen.polygon if isinstance(shape, list) else pen.ellipse)(shape, fill=255)
    picture.putalpha(mask.filter(ImageFilter.GaussianBlur(1)))
    return picture.crop(mask.getbbox())


@cache
def _things() -> dict[str, Image.Image]:
    silhouette = ImageOps.invert(_sample("horse.png").convert("L"))
    horse = Image.new("RGB", silhouette.size, "#f6efe0")
    horse.putalpha(silhouette)
    return {
        "cup": _cut(_sample("coffee.png"), (79, 72, 478, 388), (174, 17, 408, 208)),
        "cat": _cut(_sample("chelsea.png"), (62, 2, 372, 298)),
        "badge": _cut(_sample("astronaut.png"), (135, 350, 208, 423)),
        "shuttle": _cut(_sample("astronaut.png"), SHUTTLE),
        "coin": _cut(_tinted(_sample("coins.png"), "#2e1a00", "#ffe9a0"), (317, 157, 378, 216)),
        "colour wheel": _cut(_sample("color.png"), (6, 6, 364, 364)),
        "logo": _cut(_sample("logo.png"), (12, 12, 488, 488)),
        "horse": horse,
    }


@cache
def _grounds() -> dict[str, Image.Image]:
    return {
        "garden/lawn": _tinted(_sample("grass.png"), "#14300f", "#9cc765"),
        "garden/path": _tinted(_sample("gravel.png"), "#4d4337", "#dccfb8"),
        "garden/wall": _tinted(_sample("brick.png"), "#7a3524", "#ecd2bc"),
        "space/deep field": _sample("hubble_deep_field.jpg"),
        "space/launch pad": _sample("rocket.jpg"),
        "space/moon": _tinted(_sample("moon.png"), "#10182b", "#e4ecff"),
    }


def _view_of(scene: Scene) -> Image.Image:
    ground, (share, across, down) = _grounds()[scene.ground], scene.view
    width = min(ground.width, ground.height * WIDTH / HEIGHT) * share
    height = width * HEIGHT / WIDTH
    x, y = across * (ground.width - width), down * (ground.height - height)
    return ground.resize((WIDTH, HEIGHT), box=(x, y, x + width, y + height))


def _arrange(rng: Random) -> list[Placed]:
    """One to three things that do not cover each other."""
    placed: list[Placed] = []
    for name in rng.sample(list(_things()), rng.choice([1, 2, 2, 3])):
        for _attempt in range(30):
            side = rng.randint(140, 240)
            x, y = (rng.randint(side // 2 + 10, end - side // 2 - 10) for end in (WIDTH, HEIGHT))
            if all(abs(complex(x - p.x, y - p.y)) > 0.55 * (side + p.side) for p in placed):
                placed.append(Placed(name, side, rng.uniform(-25, 25), x, y))
                break
    return placed


def _compose(scene: Scene) -> Image.Image:
    picture = _view_of(scene)
    for one in scene.placed:
        thing = ImageOps.expand(ImageOps.contain(_things()[one.name], (one.side, one.side)), 20)
        thing = thing.rotate(one.turn, Image.Resampling.BICUBIC, expand=True)
        x, y = one.x - thing.width // 2, one.y - thing.height // 2
        shadow = thing.getchannel("A").filter(ImageFilter.BoxBlur(7)).point(lambda a: a * 0.55)
        picture.paste("black", (x + 5, y + 8), shadow)
        picture.paste(thing, (x, y), thing)
    return picture


def scenes(count: int) -> list[Scene]:
    """The start of a fixed sequence, with a burst now and then."""
    rng, taken, shots = Random(0), FIRST_DAY, 0
    planned: list[Scene] = []
    while len(planned) < count:
        shots += 1
        ground = rng.choice(list(_grounds()))
        view, placed = (rng.uniform(0.6, 1), rng.random(), rng.random()), _arrange(rng)
        taken += datetime.timedelta(minutes=rng.randint(60, 2400))
        for frame in range(1 if shots % BURST_EVERY else BURST_LENGTH):
            path = f"{ground}/IMG_{len(planned) + 1:04}.jpg"
            moved = [replace(one, x=one.x + 2 * frame) for one in placed]
            planned.append(Scene(path, taken + frame * SECOND, ground, view, moved))
    return planned[:count]


def paint_collection(target: Path, count: int) -> None:
    """Write the first `count` pictures. Those that are already there are left alone."""
    for scene in scenes(count):
        file = target / scene.path
        if file.exists():
            continue
        tags = Image.Exif()
        tags[ExifTags.Base.Model] = "Patchseek demo"
        taken = f"{scene.taken:%Y:%m:%d %H:%M:%S}"
        tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(f"._{file.name}")
        _compose(scene).save(draft, "JPEG", quality=88, exif=tags)
        draft.replace(file)
