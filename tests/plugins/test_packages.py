"""Outside packages, installed with pip and run through the services."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from patchseek.client import ApiError, Client
from support.needs import REPOSITORY
from support.pictures import COLOURS, disc, paint_folder
from support.service import Service, run_cli

NEW = {"my-tiles": "generator", "2nd_try": "learner"}


def python(*words, **options):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("packages")
    for name, kind in NEW.items():
        assert run_cli("plugin", "new", name, "--kind", kind, cwd=home).returncode == 0
    shutil.copytree(REPOSITORY / "examples" / "patchseek-detections", home / "detections")
    offline = "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"
    packages = [f"./{name}" for name in (*NEW, "detections")]
    python("-m", "pip", "install", *offline, "--target", "site", *packages, cwd=home)
    paint_folder(home / "discs", each=3)
    return home


@pytest.fixture(scope="module")
def installed(home):
    return {"PYTHONPATH": str(home / "site")}


@pytest.fixture(scope="module")
def client(home, installed):
    env = installed | {"PATCHSEEK_LEARNER": "2nd_try"}
    with Service(home / "discs", home / "data", "--generator", "my-tiles", env=env) as service:
        service.ready(indexed=9)
        yield Client(service.url)


def folders(results):
    return [result.paths[0].partition("/")[0] for result in results]


def test_the_packages_pass_their_own_tests(home, installed):
    tests = [f"{name}/tests" for name in (*NEW, "detections")]
    python("-m", "pytest", "-q", *tests, cwd=home, env=os.environ | installed)


def test_no_package_asks_pypi_for_patchseek(home):
    metadata = "".join(file.read_text() for file in home.glob("site/*.dist-info/METADATA"))
    assert "Requires-Dist: numpy" in metadata
    assert "Requires-Dist: patchseek" not in metadata


def test_they_are_listed_and_checked(installed, client):
    expected = (NEW | {"detections": "generator"}).items()
    listed = json.loads(run_cli("plugin", "list", "--json", env=installed).stdout)["items"]
    assert expected <= {item["name"]: item["kind"] for item in listed}.items()
    assert expected <= {plugin.name: plugin.kind for plugin in client.plugins().items}.items()
    checked = run_cli("plugin", "check", "my-tiles", "--option", "cells=5", env=installed)
    assert (checked.returncode, checked.stdout.count("FAILED")) == (0, 0)


def test_the_new_pair_searches(client):
    collection = client.collection("discs")
    session = collection.search(collection.images(folder="green")[0])
    assert (session.info.generator, session.info.learner) == tuple(NEW)
    assert folders(session.results(2)) == ["green", "green"]


def test_the_new_pair_is_evaluated(home, installed):
    method = "--method", "+".join(NEW), "--protocol", "feedback", "--queries", 3, "--rounds", 1
    env = installed | {"PATCHSEEK_CACHE": str(home / "cache")}
    done = run_cli("eval", home / "discs", *method, "--out", home / "report", env=env)
    assert done.returncode == 0, done.stderr
    assert "my-tiles + 2nd_try" in done.stdout


def test_indexes_come_and_go_while_serving_and_marks_carry_across(client):
    collection = client.collection("discs")
    session = collection.search(collection.images(folder="red")[0])
    session.mark(yes=collection.images(folder="red")[1], no=collection.images(folder="blue"))
    marks = session.marks()
    collection.wait(collection.add_index("sbn"))
    session.use(generator="sbn")
    assert folders(session.results()) == ["red", "green", "green", "green"]
    collection.drop_index("sbn")
    with pytest.raises(ApiError, match="no index for 'sbn'"):
        session.results()
    session.use(generator="my-tiles")
    assert session.marks() == marks
    assert folders(session.results(1)) == ["red"]


def test_the_example_ranks_by_the_boxes_of_a_coco_file(home, client):
    """Every picture has three discs, and only the box says which one counts."""
    collection = client.collection("discs")
    images, annotations = [], []
    (home / "discs" / "trios").mkdir()
    for number in range(6):
        picture = disc("red", number, (300, 100))
        for place, colour in enumerate(COLOURS):
            picture.paste(disc(colour, number, (100, 100)), (100 * place, 0))
        picture.save(home / "discs" / "trios" / f"{number}.png")
        name = f"trios/{number}.png"
        images.append({"id": number, "file_name": name, "width": 300, "height": 100})
        annotations.append({"image_id": number, "bbox": [100 * (number % 3), 0, 100, 100]})
    (home / "coco.json").write_text(json.dumps({"images": images, "annotations": annotations}))
    collection.scan()
    index = collection.add_index("detections", {"file": str(home / "coco.json")})
    assert collection.wait(index).indexed == 15
    session = collection.search(home / "discs/trios/1.png", generator="detections")
    [best] = session.results(1, folder="trios")
    assert (best.name, best.box) == ("4.png", (100, 0, 200, 100))

    # An upload is not the listed image, whatever it is called.
    disc("green", 99).save(home / "1.png")
    assert collection.search(home / "1.png", generator="detections").results(1)

    def rebuilt(place):
        annotations[4]["bbox"][0] = place
        (home / "coco.json").write_text(json.dumps({"images": images, "annotations": annotations}))
        return collection.add_index("detections", {"file": str(home / "coco.json")})

    def built():
        return {i.id for i in collection.status().indexes if i.generator == "detections"}

    # An index made from an outdated file is replaced, unless a concept needs it.
    session.save_concept()
    rebuilt(0)
    latest = rebuilt(200)
    assert built() == {index.id, latest.id}
    collection.wait(latest)
    boxes = {result.name: result.box for result in session.results(folder="trios")}
    assert boxes["4.png"] == (200, 0, 300, 100)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("my-tiles", "already exists"),
        ("sbn", "already has a plugin"),
        ("a/b", "letters and digits"),
    ],
)
def test_new_refuses_a_name_that_is_taken_or_unfit(home, name, message):
    done = run_cli("plugin", "new", name, cwd=home)
    assert done.returncode == 1
    assert message in done.stderr
