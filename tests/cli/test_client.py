import base64
import csv
import io
import re
import socket
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from patchseek import Client, PatchseekError
from patchseek.client import ApiError, Boxed, Results, UnreachableError, transport
from patchseek.reading import read_picture
from patchseek.registry import Registry
from support.needs import REPOSITORY
from support.pictures import disc


@pytest.fixture
def client(service):
    with Client(service.url, service.token) as client:
        yield client
        for session in client.sessions():
            session.delete()


@pytest.fixture
def discs(client):
    return client.collection("discs")


def test_a_search_from_files_learns_from_marks(service, client, discs):
    session = discs.search(service.folder / "red/0.png", unlike=str(service.folder / "blue/0.png"))
    page = session.results()
    assert {result.file.parent.name for result in page[:5]} == {"red"}
    assert all(result.file.is_file() and result.outline for result in page)
    session.mark(yes=page[:2], no=page[-1].id, unsure=Boxed(page[2], (10, 10, 90, 90)))
    assert session.info.counts == {"yes": 2, "no": 2, "unsure": 1}
    assert client.session(session.id).marks("unsure")[0].boxes == [(10, 10, 90, 90)]
    session.unmark(page[:2])
    assert len(session.results(None)) == 18 - 4
    with pytest.raises(PatchseekError, match="both yes and no"):
        session.mark(yes=page[0], no=page[0])


def test_the_manuals_example_works_as_written(service, client, tmp_path, monkeypatch, capsys):
    [source] = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/python.md").read_text(), re.S)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATCHSEEK_URL", service.url)
    monkeypatch.setenv("PATCHSEEK_TOKEN", service.token)
    disc("red", 70).save("example.png")
    exec(source.replace('"photos"', '"discs"'), {})
    assert re.findall(r"/discs/(\w+)/", capsys.readouterr().out) == ["red", "red"]
    assert len((tmp_path / "marks.csv").read_text().splitlines()) == 1 + 1 + 18


def test_lists_are_read_page_by_page(discs, monkeypatch):
    session = discs.search(discs.images(1))
    images, results = discs.images(), list(session.results(None))
    monkeypatch.setattr(transport, "PAGE", 4)
    assert discs.images() == images
    assert list(session.results(None)) == results
    assert list(session.results(6)) == results[:6]


def test_bags_are_what_the_generator_makes(service, discs):
    bags, generator = discs.bags(), Registry().generator("sbn")
    assert (len(bags), bags.generator["name"]) == (18, "sbn")
    picture = read_picture(service.folder / bags.paths[-1], generator.working_size)
    np.testing.assert_allclose(bags[-1], generator.generate(picture).instances, atol=1e-3)


def test_a_notebook_shows_outlined_thumbnails_and_names_stay_text(client, discs):
    results = discs.search(discs.images(1)).results(3)
    name = '"><script>&.png'
    shown = Results([results[0].model_copy(update={"paths": [name]}), *results[1:]], client.images)
    figures = ElementTree.fromstring(shown._repr_html_()).findall("figure")
    assert len(figures) == 3
    assert "".join(figures[0].itertext()) == f"0 {name}"
    jpeg = base64.b64decode(figures[0].find("svg/image").get("href").partition(",")[2])
    assert Image.open(io.BytesIO(jpeg)).size == (160, 120)
    x, y = results[0].outline[0][0]
    assert figures[0].find("svg/path").get("d").startswith(f"M{x:g} {y:g}L")


def test_marks_and_concepts_travel_as_files(client, discs, tmp_path):
    disc("green", 77).save(tmp_path / "outside.png")
    session = discs.search(tmp_path / "outside.png", unlike=discs.images(2, folder="red"))
    session.export(tmp_path / "marks.csv", top=2)
    rows = list(csv.DictReader((tmp_path / "marks.csv").open(encoding="utf-8-sig")))
    assert [row["label"] for row in rows] == ["yes", "no", "no", "", ""]
    other = discs.search(discs.images(1, folder="green"))
    assert other.import_marks(tmp_path / "marks.csv") == 3

    concept = session.save_concept("greens")
    client.concepts.download(concept, tmp_path / "greens.patchseek")
    client.concepts.delete(concept)
    again = discs.search(concept=client.concepts.upload(tmp_path / "greens.patchseek"))
    assert [concept.name for concept in client.concepts.all()] == ["greens"]
    assert again.results(1)[0].paths[0].startswith("green/")


def test_a_marked_sample_says_how_many_are_left(discs):
    session = discs.search(discs.images(1, folder="red"))
    drawn = session.sample(17)
    assert session.estimate().state == "marking"
    reds = [image for image in drawn if image.paths[0].startswith("red/")]
    session.mark(yes=reds, no=[image for image in drawn if image not in reds])
    estimate = session.estimate()
    assert (estimate.found, estimate.left.estimate) == (6, 0)


def test_an_uploaded_copy_is_folded(service, client, discs, tmp_path):
    Image.open(service.folder / "green/0.png").save(tmp_path / "copy.bmp")
    copy = discs.upload(tmp_path / "copy.bmp")
    discs.wait()
    tiles = discs.search(discs.images(1, folder="red")).results(None, fold=True)
    groups = [{one.id for one in (tile, *tile.similar)} for tile in tiles]
    client.images.forget(copy)
    assert any({copy.id, service.ids()["green/0.png"]} <= group for group in groups)


def test_a_failed_export_leaves_the_earlier_file(discs, tmp_path):
    (tmp_path / "kept.csv").write_text("earlier")
    with pytest.raises(ApiError):
        discs.search(discs.images(1)).export(tmp_path / "kept.csv", cutoff=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_refusals_carry_status_code_and_fields(service, client, discs):
    with pytest.raises(ApiError) as refusal:
        discs.search(discs.images(1), learner="none")
    assert (refusal.value.status, list(refusal.value.fields)) == (422, ["learner"])
    with pytest.raises(ApiError, match="token"):
        Client(service.url, "wrong").statuses()
    with pytest.raises(ApiError, match=r"no collection is called '\.\.'"):
        client.collection("..")
    with pytest.raises(PatchseekError, match="must be like http://"):
        Client("localhost:8420")


def test_the_printed_address_works_and_loopback_ignores_proxies(service, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, nowhere)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert Client(f"{service.url}/#token={service.token}").statuses()[0].name == "discs"
        with pytest.raises(UnreachableError, match=nowhere):
            Client(nowhere).statuses()
