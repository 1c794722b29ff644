"""One real `serve` for all of these tests, over a folder with awkward names, copies and bursts."""

import os

import numpy as np
import pytest
from PIL import ExifTags, Image

from support.pictures import disc, paint_folder
from support.service import Service

AWKWARD = [
    "caf\u00e9.png".encode(),
    "cafe\u0301.png".encode(),
    b"caf\xe9.png",
    b'say "hi", ok;.png',
    b"two\nlines.png",
    b"<img src=x onerror=alert(1)>.png",
    b"=1+1.png",
    b"..\\..\\up.png",
    b"CON.png",
    b" blank .png",
    b"0.png",
]


def tagged(orientation=1, taken=None):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Model] = orientation, "Trap"
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2024:05:01 {taken}"
    return exif


def scene(seed, shift=0):
    coarse = np.random.default_rng(seed).integers(0, 255, (5, 6, 3), dtype=np.uint8)
    wide = Image.fromarray(coarse).resize((340, 240), Image.Resampling.BICUBIC)
    return wide.crop((shift, 0, 320 + shift, 240))


def paint(folder):
    paint_folder(folder, each=12)
    for seed, name in enumerate(AWKWARD):
        disc("green", 100 + seed).save(folder / os.fsdecode(name))
    (twins := folder / "twins").mkdir()
    scene(1).save(twins / "copy-a.png")
    scene(1).save(twins / "copy-b.jpg", quality=70)
    scene(1).resize((160, 120)).save(twins / "copy-c.png")
    for frame in range(3):
        exif = tagged(taken=f"10:00:0{frame}")
        scene(2, 2 * frame).save(twins / f"burst-{frame}.jpg", exif=exif)
    scene(2).save(twins / "later.jpg", exif=tagged(taken="15:00:00"))
    # Upright it is 1,600 x 1,200 and grey, with a red block at the top left.
    upright = Image.new("RGB", (1600, 1200), "grey")
    upright.paste("red", (100, 100, 300, 200))
    upright.transpose(Image.Transpose.ROTATE_90).save(folder / "turned.jpg", exif=tagged(6))
    return folder


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    base = tmp_path_factory.mktemp("review")
    folder = paint(base / "photos")
    for colour in ("red", "blue"):
        (base / "next" / colour).mkdir(parents=True)
        for number in range(3):
            disc(colour, 200 + number).save(base / "next" / colour / f"{number}.png")
    with Service(folder, base / "data", "--root", base / "next") as running:
        running.ready()
        running.post("/collections", folder=str(base / "next"), name="next")
        yield running


@pytest.fixture(scope="session")
def ids(service):
    return service.ids()


@pytest.fixture
def session(service, ids):
    """One example; a yes with two boxes, a yes without, a no and an unsure."""
    path = service.start(ids["red/0.png"], name="Red discs")
    marks = [
        {
            "image": ids["red/1.png"],
            "label": "yes",
            "boxes": [[40, 20, 120, 100], [1.5, 2, 30, 40]],
        },
        {"image": ids["red/2.png"], "label": "yes"},
        {"image": ids["blue/0.png"], "label": "no"},
        {"image": ids["green/0.png"], "label": "unsure"},
    ]
    service.post(f"{path}/marks", marks=marks)
    return path
