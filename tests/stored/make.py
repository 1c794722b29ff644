"""Stores a data folder of the current format: PYTHONPATH=tests python tests/stored/make.py

Run it once for each new format. A stored folder of a released format is never made again.
"""

import io
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from PIL import ExifTags, Image

from support.pictures import COLOURS, disc
from support.probed import Probed

SIZE = (40, 30)


def paint(folder):
    for colour in COLOURS:
        (folder / colour).mkdir(parents=True)
        for number in range(5):
            disc(colour, number, SIZE).save(folder / colour / f"{number}.png")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Model] = 6, "Trap"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:01 10:00:00"
    disc("red", 9, SIZE).save(folder / "red/café.jpg", exif=exif)
    (folder / "empty.jpg").touch()
    return folder


def upload(service, path, seed):
    picture = io.BytesIO()
    disc("red", seed, SIZE).save(picture, "PNG")
    return service.call("POST", path, files={"file": ("sent.png", picture.getvalue())})["id"]


def work(service):
    """Leaves something in every table that holds a user's work. Returns the routes that show it."""
    ids = service.ready() and service.ids()
    upload(service, "/collections/photos/images", 20)
    example = {"image": upload(service, "/images", 21), "box": [10, 5, 30, 25]}
    session = service.start(example, name="Red discs")
    boxes = [[12, 7, 28, 23], [10.5, 5, 30, 25]]
    service.post(
        f"{session}/marks", marks=[{"image": ids["red/0.png"], "label": "yes", "boxes": boxes}]
    )
    labels = {"blue/0.png": "no", "green/0.png": "no", "green/1.png": "unsure"}
    service.mark(session, {ids[path]: label for path, label in labels.items()})
    (service.folder / "blue/0.png").unlink()
    service.rescan()
    concept = service.post("/concepts", session=session.rpartition("/")[2], name="Red")["id"]
    applied = service.start(concept=concept, name="Red again")
    service.post(f"{applied}/sample", size=10)
    drawn = service.get(f"{applied}/sample")["items"]
    service.mark(
        applied,
        {one["image"]: "no" if one["paths"][0][:4] in ("blue", "gree") else "yes" for one in drawn},
    )
    shown = [f"{one}{part}" for one in (session, applied) for part in ("", "/marks", "/results")]
    listed = ["/collections/photos/images", "/collections/photos/problems", "/concepts"]
    return concept, [*shown, f"{applied}/sample", f"{applied}/estimate", *listed]


def lasting(reply):
    """Without what depends on where the folder lies, or on the start that answers."""
    if isinstance(reply, dict):
        return {k: lasting(v) for k, v in reply.items() if k not in ("location", "ranking")}
    return list(map(lasting, reply)) if isinstance(reply, list) else reply


def main(home):
    data = home / "data"
    with Probed(paint(home / "photos"), data) as service:
        concept, routes = work(service)
        (home / "red.patchseek").write_bytes(service.http.get(f"/concepts/{concept}/file").content)
        replies = {route: lasting(service.get(route)) for route in routes}
        (home / "replies.json").write_text(json.dumps(replies, indent=1))
    with closing(sqlite3.connect(data / "catalogue.sqlite", isolation_level=None)) as catalogue:
        catalogue.execute("UPDATE collections SET folder = ?", [b"/unplugged/photos"])
        catalogue.execute("VACUUM")
        [(version,)] = catalogue.execute("SELECT * FROM alembic_version")
    kept = ["photos/**/*", "data/catalogue.sqlite", "data/*/**/*", "red.patchseek", "replies.json"]
    with ZipFile(Path(__file__).with_name(f"{version}.zip"), "w") as archive:
        for file in sorted(file for pattern in kept for file in home.glob(pattern)):
            if file.is_file():
                content = file.read_bytes()
                assert bytes(home) not in content, f"{file} names this machine's folder"
                archive.writestr(ZipInfo(str(file.relative_to(home))), content, ZIP_DEFLATED)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
