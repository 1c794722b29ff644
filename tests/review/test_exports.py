import csv
import io
import json
import re
import unicodedata
from urllib.parse import unquote
from zipfile import ZipFile

import numpy as np
import pytest
import yaml
from PIL import Image
from pycocotools.coco import COCO

from support.pictures import disc

RED_BLOCK = [100, 100, 300, 200]


def export(service, session, **query):
    reply = service.http.get(f"{session}/export", params=query)
    assert reply.is_success, reply.text
    return reply.content


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def zip_of(service, session, **query):
    archive = ZipFile(io.BytesIO(export(service, session, **query)))
    assert archive.testzip() is None
    return archive


def is_red(picture):
    return np.allclose(np.median(np.asarray(picture), (0, 1)), (255, 0, 0), atol=8)


@pytest.fixture
def turned(service, ids):
    return service.start({"image": ids["turned.jpg"], "box": RED_BLOCK}, name='a: "b"')


def test_csv_keeps_marks_apart_from_predictions(service, session):
    rows = rows_of(export(service, session, top=5))
    assert [
        (row["file"], row["source"], row["label"], row["box_confirmed"]) for row in rows[:6]
    ] == [
        ("red/0.png", "example", "yes", ""),
        ("red/1.png", "mark", "yes", "yes"),
        ("red/1.png", "mark", "yes", "yes"),
        ("red/2.png", "mark", "yes", ""),
        ("blue/0.png", "mark", "no", ""),
        ("green/0.png", "mark", "unsure", ""),
    ]
    assert [row["image"] for row in rows[6:]] == service.ranked(session, limit=5)
    assert {(r["source"], r["label"], r["box_confirmed"]) for r in rows[6:]} == {
        ("prediction", "", "no")
    }
    assert rows_of(export(service, session, format="csv")) == rows[:6]


def test_filters_apply_to_marks_and_ranking(service, session):
    rows = rows_of(export(service, session, content="both", folder="blue"))
    assert sorted(row["file"] for row in rows) == sorted(f"blue/{n}.png" for n in range(12))


def test_marks_export_when_nothing_is_marked_yes(service, ids):
    session = service.start(ids["red/0.png"])
    service.mark(session, {ids["red/0.png"]: "no"})
    assert [row["label"] for row in rows_of(export(service, session))] == ["no"]
    assert json.loads(export(service, session, format="coco"))["annotations"] == []
    assert service.http.head(f"{session}/export?top=5").status_code == 409
    assert service.http.head(f"{session}/export").status_code == 200


def test_pycocotools_loads_the_coco_file(service, session, tmp_path):
    (tmp_path / "coco.json").write_bytes(export(service, session, format="coco", top=3))
    coco = COCO(tmp_path / "coco.json")
    boxes = {image["file_name"]: coco.imgToAnns[key] for key, image in coco.imgs.items()}
    assert [(box["bbox"], box["confirmed"]) for box in boxes["red/1.png"]] == [
        ([40, 20, 80, 80], True),
        ([1.5, 2, 28.5, 38], True),
    ]
    assert [(box["category_id"], box["confirmed"]) for box in boxes["red/2.png"]] == [(1, False)]
    assert boxes["blue/0.png"] == []
    assert "green/0.png" not in boxes
    assert [box["rank"] for box in coco.loadAnns(coco.getAnnIds(catIds=[2]))] == [1, 2, 3]


def test_yolo_boxes_fit_the_images_in_the_zip(service, turned):
    archive = zip_of(service, turned, format="yolo", top=2)
    picture = Image.open(archive.open("confirmed/images/turned.jpg"))
    assert (picture.size, dict(picture.getexif())) == ((1600, 1200), {})
    assert is_red(picture.crop(RED_BLOCK))
    line = archive.read("confirmed/labels/turned.txt").split()
    assert list(map(float, line)) == pytest.approx([0, 1 / 8, 1 / 8, 1 / 8, 1 / 12], abs=1e-5)
    assert yaml.safe_load(archive.read("data.yaml"))["names"] == {0: 'a: "b"'}
    assert sum(name.startswith("predicted/labels/") for name in archive.namelist()) == 2


def test_coco_says_which_originals_are_turned_or_brings_upright_copies(service, turned):
    [image] = json.loads(export(service, turned, format="coco"))["images"]
    assert (image["width"], image["height"], image["exif_orientation"]) == (1600, 1200, 6)
    archive = zip_of(service, turned, format="coco", with_images=True)
    [image] = json.loads(archive.read("annotations.json"))["images"]
    assert is_red(Image.open(archive.open("images/" + image["file_name"])).crop(RED_BLOCK))


def test_crops_are_cut_from_the_upright_original(service, turned, session, ids):
    crop = Image.open(zip_of(service, turned, format="crops").open("yes/turned.jpg"))
    assert (crop.size, is_red(crop)) == ((200, 100), True)
    names = zip_of(service, session, format="crops").namelist()
    assert {"yes/red/1.jpg", "yes/red/1~2.jpg", "yes-unconfirmed-box/red/2.jpg"} < set(names)


def test_the_crop_route(service, ids):
    def crop(**query):
        return service.http.get(f"/images/{ids['turned.jpg']}/crop", params=query)

    small = Image.open(io.BytesIO(crop(box="100,100,300,200", size=64).content))
    assert (small.size, is_red(small)) == ((64, 32), True)
    assert Image.open(io.BytesIO(crop(box="0,0,100,100", margin=0.5).content)).size[0] in (96, 150)
    for box in ("1,2,3", "300,100,100,200", "0,0,9000,10", "nan,0,1,1"):
        assert crop(box=box).status_code == 422


def test_awkward_names_are_safe_in_a_zip_and_none_is_lost(service, session, ids):
    archive = zip_of(service, session, format="images", content="both")
    names = archive.namelist()
    assert len({unicodedata.normalize("NFC", name).casefold() for name in names}) == len(ids) + 1
    assert not any(re.search(r'[\x00-\x1f\\<>:"]|(^|/)(\.\.|CON\.png)(/|$)|^/', n) for n in names)
    index = rows_of(archive.read("index.csv"))
    assert {row["exported"] for row in index} == set(names) - {"index.csv"}
    assert not any(cell.startswith("=") for row in index for cell in row.values())
    assert archive.read("yes/red/1.png") == (service.folder / "red/1.png").read_bytes()


def test_awkward_names_come_out_of_csv_and_coco_as_they_are(service, session, ids):
    rows = rows_of(export(service, session, content="both"))
    written = {"'" * path.startswith("=") + path: image for path, image in ids.items()}
    assert {row["file"]: row["image"] for row in rows} == written
    coco = json.loads(export(service, session, format="coco", content="both"))
    named = {image["file_name"]: image["patchseek_id"] for image in coco["images"]}
    assert named | {"green/0.png": ids["green/0.png"]} == ids
    assert {r"caf\xe9.png", "caf\u00e9.png", "cafe\u0301.png", "two\nlines.png"} < set(named)


@pytest.mark.parametrize("kind", ["yolo", "crops", "coco"])
def test_awkward_names_unpack_to_files_that_the_index_traces_back(service, ids, kind, tmp_path):
    session = service.start(ids["red/0.png"])
    query = {"format": kind, "content": "ranking", "with_images": True}
    zip_of(service, session, **query).extractall(tmp_path)
    index = rows_of((tmp_path / "index.csv").read_bytes())
    assert len({row["exported"].casefold() for row in index}) == len(ids) - 1
    for row in index:
        assert ids[row["file"].removeprefix("'")] == row["image"]
        Image.open(tmp_path / row["exported"]).verify()
        if kind == "yolo":
            assert (
                (tmp_path / row["exported"].replace("/images/", "/labels/"))
                .with_suffix(".txt")
                .read_text()
            )


def test_a_link_put_in_an_originals_place_is_not_followed(service, session, tmp_path):
    file, outside = service.folder / "red/2.png", tmp_path / "private.png"
    disc("blue", 999).save(outside)
    file.rename(tmp_path / "kept.png")
    file.symlink_to(outside)
    try:
        archive = zip_of(service, session, format="images")
    finally:
        (tmp_path / "kept.png").replace(file)
        service.rescan()
    assert "yes/red/2.png" not in archive.namelist()
    assert sum("gone" in row["note"] for row in rows_of(archive.read("index.csv"))) == 1


def test_a_sessions_name_stays_text_in_the_header(service, ids):
    session = service.start(ids["red/0.png"], name='../"é\r\nX-Evil: 1')
    reply = service.http.get(f"{session}/export")
    plain, full = re.fullmatch(
        r"attachment; filename=\"([\w. -]+)\"; filename\*=UTF-8''(\S+)",
        reply.headers["Content-Disposition"],
    ).groups()
    assert (plain, unquote(full)) == ("_____X-Evil_ 1.csv", "__é__X-Evil_ 1.csv")


def test_numpy_loads_the_bags(service, ids):
    bags = np.load(io.BytesIO(service.http.get("/collections/photos/bags").content))
    assert dict(zip(bags["paths"], bags["ids"], strict=True)) == ids
    assert bags["offsets"][-1] == len(bags["instances"]) == len(bags["boxes"])
    assert json.loads(str(bags["generator"]))["name"] == "sbn"
    row = list(bags["paths"]).index("turned.jpg")
    run = slice(*bags["offsets"][row : row + 2])
    assert 1000 < bags["boxes"][run].max() <= 1600
    assert bags["whole"][row] == pytest.approx(bags["instances"][run].mean(0), abs=1e-2)
