import pytest


def refusal(reply, status):
    assert reply.status_code == status, reply.text
    assert set(reply.json()) == {"code", "message", "fields"}
    return reply.json()


@pytest.mark.parametrize(
    ("change", "status", "field"),
    [
        ({"collection": "nowhere"}, 404, "collection"),
        ({"collection": 7}, 422, "collection"),
        ({"examples": []}, 422, "examples"),
        ({"examples": [{"image": "nothing"}]}, 422, "examples.0.image"),
        ({"learner": "oracle"}, 422, "learner"),
        ({"learner_options": {"colour": 1}}, 422, "learner_options"),
        ({"generator": "oracle"}, 422, "generator"),
        ({"generator": "yang"}, 409, "generator"),
        ({"lerner": "auto"}, 422, "lerner"),
    ],
)
def test_a_bad_session_names_its_field(service, ids, change, status, field):
    body = {"collection": "my-discs", "examples": [{"image": ids["red/0.png"]}]} | change
    error = refusal(service.http.post("/sessions", json=body), status)
    assert field in error["fields"] and field in error["message"]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"label": "maybe"}, "label"),
        ({"image": "nothing"}, "image"),
        ({"box": [1, 2, 3]}, "box"),
        ({"box": [50, 50, 10, 10]}, "box"),
        ({"box": [0.1, 0.1, 0.9, 0.9]}, "box"),
        ({"box": [0, 0, 5000, 100]}, "box"),
    ],
)
def test_one_bad_mark_stores_none(service, ids, change, field):
    session = service.start(ids["red/0.png"])
    marks = [{"image": ids[f"red/{n}.png"], "label": "yes"} for n in (1, 2)]
    reply = service.http.post(f"{session}/marks", json={"marks": [marks[0], marks[1] | change]})
    assert f"marks.1.{field}" in refusal(reply, 422)["fields"]
    assert service.marks(session) == {}


@pytest.mark.parametrize("query", ["limit=1001", "limit=x", "offset=-1", "taken_from=1/2/2024"])
def test_a_bad_query_names_its_field(service, query):
    error = refusal(service.http.get(f"/collections/my-discs/images?{query}"), 422)
    assert list(error["fields"]) == [query.partition("=")[0]]


@pytest.mark.parametrize("body", [b"{", b"\xff", b"[" * 100_000, b'{"name": "\\ud800"}', b"NaN"])
def test_what_is_not_json_is_refused(service, body):
    assert "body" in refusal(service.http.post("/sessions", content=body), 400)["fields"]


def test_unknown_routes_and_methods_have_the_same_shape(service):
    refusal(service.http.get("/nothing"), 404)
    refusal(service.http.put("/sessions"), 405)


def test_an_upload_must_be_an_image(service):
    cut_short = (service.folder / "red/0.png").read_bytes()[:2000]
    for content in (b"", b"some text", cut_short):
        reply = service.http.post("/images", files={"file": ("a.png", content)})
        assert "file" in refusal(reply, 422)["fields"]
    assert "file" in refusal(service.http.post("/images"), 422)["fields"]


def test_a_session_needs_something_to_look_for(service, ids):
    session = service.start(ids["red/0.png"])
    service.mark(session, {ids["red/0.png"]: "no"})
    assert "yes" in refusal(service.http.get(f"{session}/results"), 409)["message"]
