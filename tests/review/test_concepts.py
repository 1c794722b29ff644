import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load, save

from patchseek.errors import PatchseekError
from patchseek_gateway.concepts.files import METADATA_KEY, read_concept, read_header
from support.service import eventually


@pytest.fixture
def concept(service, session):
    return service.post("/concepts", session=session.rpartition("/")[2])


@pytest.fixture(scope="module")
def content(service, ids):
    session = service.start({"image": ids["red/0.png"], "box": [40, 20, 120, 100]})
    service.mark(session, {ids["blue/0.png"]: "no"})
    saved = service.post("/concepts", session=session.rpartition("/")[2])
    return service.http.get(f"/concepts/{saved['id']}/file").content


def upload(service, content):
    return service.http.post("/concepts/upload", files={"file": ("x.patchseek", content)})


def rewritten(content, header=(), **arrays):
    changed = read_header(content).model_dump() | dict(header)
    parts = load(content)
    parts |= {name: change(parts.get(name)) for name, change in arrays.items()}
    return save(parts, {METADATA_KEY: json.dumps(changed)})


def scores(service, session):
    return {one["image"]: one["score"] for one in service.get(f"{session}/results")["items"]}


def test_a_downloaded_concept_ranks_as_its_session_did(service, session, concept):
    assert (concept["name"], concept["counts"]) == ("Red discs", {"yes": 3, "no": 1})
    copy = upload(service, service.http.get(f"/concepts/{concept['id']}/file").content).json()
    original, again = scores(service, session), scores(service, service.start(concept=copy["id"]))
    assert {image: again[image] for image in original} == pytest.approx(original)


def test_it_finds_matches_in_another_collection(service, concept):
    eventually(lambda: service.get("/collections/next")["indexed"] == 6)
    assert concept["collections"] == ["next", "photos"]
    session = service.start(concept=concept["id"], collection="next")
    found = [one["paths"][0] for one in service.get(f"{session}/results")["items"]]
    assert [path.split("/")[0] for path in found] == ["red"] * 3 + ["blue"] * 3


def test_marks_add_to_a_concept_and_override_it(service, concept, ids):
    session = service.start(ids["red/5.png"], concept=concept["id"])
    service.mark(session, {ids["red/2.png"]: "no"})
    saved = service.post("/concepts", session=session.rpartition("/")[2])
    assert saved["counts"] == {"yes": 3, "no": 2}


def test_sessions_outlive_their_concept_and_its_copy_in_the_store(service, concept, ids):
    session = service.start(concept=concept["id"], collection="next")
    best = service.ranked(session)[0]
    service.call("DELETE", f"/concepts/{concept['id']}")
    shutil.rmtree(service.data / "store" / "concepts")
    assert concept["id"] not in [one["id"] for one in service.get("/concepts")["items"]]
    assert service.http.get(f"/concepts/{concept['id']}").status_code == 404
    service.mark(session, {best: "no"})
    assert service.ranked(session)
    assert service.get(session)["concept"]["name"] == "Red discs"
    service.call("DELETE", session)
    assert not list((service.data / "store" / "concepts").iterdir())


def test_a_concept_that_fits_no_index_is_refused_with_the_cause(service, content):
    generator = read_header(content).generator.model_dump() | {"fingerprint": "other"}
    for change, cause in [
        ({"header": {"generator": generator}}, "another version"),
        ({"header": {"generator": generator | {"name": "dino"}}}, "needs an index"),
        ({"instances": lambda old: old[:, :2].copy()}, "2 values an instance"),
    ]:
        concept = upload(service, rewritten(content, **change)).json()["id"]
        reply = service.http.post("/sessions", json={"collection": "photos", "concept": concept})
        assert reply.status_code == 409
        assert cause in reply.json()["message"]


def test_a_session_needs_examples_or_a_concept_and_keeps_its_generator(service, concept):
    reply = service.http.post("/sessions", json={"collection": "photos", "examples": []})
    assert (reply.status_code, list(reply.json()["fields"])) == (422, ["examples"])
    session = service.start(concept=concept["id"])
    assert service.http.patch(session, json={"generator": "yang"}).status_code == 409


def test_damaged_files_are_refused(service, content):
    only_no = [{"image": name, "label": "no", "boxes": []} for name in "abc"]
    for damaged, cause in [
        (b"", "not a Patchseek concept"),
        (save({"x": np.zeros(3)}), "not a Patchseek concept"),
        (content[:-9], "cannot be read"),
        (rewritten(content, {"format": 2}), "newer release"),
        (rewritten(content, {"images": only_no}), "marked yes"),
        (rewritten(content, {"name": ""}), "name"),
        (rewritten(content, extra=lambda _: np.zeros(1)), "arrays"),
        (rewritten(content, instances=lambda old: old * np.nan), "finite"),
        (rewritten(content, whole=lambda old: old * 1e30), "out of range"),
        (rewritten(content, offsets=lambda old: old[::-1].copy()), "do not fit"),
        (rewritten(content, boxes=lambda old: old + 5), "fractions"),
    ]:
        reply = upload(service, damaged)
        assert (reply.status_code, cause in reply.json()["message"]) == (422, True), reply.text


def test_no_changed_byte_gives_anything_but_a_concept_or_a_refusal(content):
    rng, refused = np.random.default_rng(0), 0
    for place in rng.integers(0, 8 + int.from_bytes(content[:8], "little") + 100, 500):
        damaged = bytearray(content)
        damaged[place] = rng.choice(list(b'0179"[{,\x00\xff'))
        try:
            read_concept(bytes(damaged))
        except PatchseekError:
            refused += 1
    assert refused > 250
