import io

import pytest
from PIL import Image

from support.pictures import SIZE, disc, paint_folder
from support.service import eventually


def as_png(image):
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def of_colour(ids, colour):
    return {image for path, image in ids.items() if path.startswith(colour)}


def test_every_file_is_accounted_for(service):
    collection = service.collection()
    assert (collection["name"], collection["folder"]) == ("my-discs", str(service.folder))
    assert [collection[n] for n in ("found", "indexed", "skipped", "failed")] == [20, 18, 1, 1]
    problems = service.get("/collections/my-discs/problems")["items"]
    assert [(p["path"], p["state"]) for p in problems] == [
        ("empty.jpg", "failed"),
        ("notes.txt", "skipped"),
    ]
    assert "empty" in problems[0]["reason"]


@pytest.mark.parametrize("learner", ["auto", "best-score", "diverse-density"])
def test_marks_teach_the_colour(service, ids, learner):
    session = service.start(ids["red/0.png"], learner=learner)
    marks = {ids["red/1.png"]: "yes", ids["green/0.png"]: "no", ids["blue/0.png"]: "no"}
    service.mark(session, marks)
    results = service.get(f"{session}/results")["items"]
    ranked = [result["image"] for result in results]
    assert set(ranked[:4]) == of_colour(ids, "red") - {ids["red/0.png"], ids["red/1.png"]}
    assert sorted(ranked) == sorted(set(ids.values()) - {ids["red/0.png"], *marks})
    scores = [result["score"] for result in results]
    assert scores == sorted(scores, reverse=True)
    for x0, y0, x1, y1 in (result["box"] for result in results):
        assert 0 <= x0 < x1 <= SIZE[0] and 0 <= y0 < y1 <= SIZE[1]


def test_marks_can_be_changed_and_withdrawn(service, ids):
    session = service.start(ids["red/0.png"])
    before = service.ranked(session)
    first, second, third = (ids[f"blue/{n}.png"] for n in range(3))
    service.mark(session, {first: "yes", second: "no", third: "no"})
    service.mark(session, {first: "unsure", second: None})
    service.call("DELETE", f"{session}/marks/{third}")
    assert service.marks(session) == {first: "unsure"}
    assert service.ranked(session) == [image for image in before if image != first]


def test_a_token_pins_the_pages(service, ids):
    session = service.start(ids["red/0.png"])
    whole = service.get(f"{session}/results")
    service.mark(session, {ids["blue/0.png"]: "yes", ids["red/1.png"]: "no"})
    pages = [
        service.ranked(session, ranking=whole["ranking"], offset=offset, limit=5)
        for offset in range(0, 25, 5)
    ]
    assert [image for page in pages for image in page] == [r["image"] for r in whole["items"]]
    assert service.http.get(f"{session}/results?ranking=unknown").status_code == 410


def test_filters_apply_before_the_page_is_cut(service, ids):
    session = service.start(ids["red/0.png"])
    assert set(service.ranked(session, folder="BLUE", limit=6)) == of_colour(ids, "blue")
    assert service.ranked(session, folder="green", name="3.") == [ids["green/3.png"]]
    assert service.ranked(session, name="green") == []
    assert service.ranked(session, taken_from="2001-01-01") == []
    folders = service.get("/collections/my-discs/folders")["items"]
    assert folders == [{"path": colour, "images": 6} for colour in ("blue", "green", "red")]


def test_an_uploaded_example_joins_no_collection(service, ids):
    upload = service.call("POST", "/images", files={"file": ("q.png", as_png(disc("blue", 99)))})
    ranked = service.ranked(service.start(upload["id"]))
    assert set(ranked[:6]) == of_colour(ids, "blue") and len(ranked) == 18
    both = service.ranked(service.start(upload["id"], ids["blue/0.png"]))
    assert set(both[:5]) == of_colour(ids, "blue") - {ids["blue/0.png"]}


def test_an_upload_can_be_deleted_once_no_session_uses_it(service, ids):
    upload = service.call("POST", "/images", files={"file": ("q.png", as_png(disc("blue", 98)))})
    path, session = f"/images/{upload['id']}", service.start(upload["id"])
    for refused in (path, f"/images/{ids['red/0.png']}"):
        assert service.http.delete(refused).status_code == 409
    service.call("DELETE", session)
    service.call("DELETE", path)
    assert service.http.get(f"{path}/thumbnail").status_code == 404
    assert not list(service.data.rglob(f"{upload['id']}*"))


def test_a_box_says_which_part_is_meant(service, ids):
    pair = Image.new("RGB", (2 * SIZE[0], SIZE[1]))
    pair.paste(disc("green", 50), (0, 0))
    pair.paste(disc("red", 50), (SIZE[0], 0))
    upload = service.call("POST", "/images", files={"file": ("pair.png", as_png(pair))})["id"]
    for colour, left in (("green", 0), ("red", SIZE[0])):
        session = service.start({"image": upload, "box": [left, 0, left + SIZE[0], SIZE[1]]})
        assert set(service.ranked(session)[:6]) == of_colour(ids, colour)


def test_a_match_has_an_outline_and_a_heat_map(service, ids):
    session = service.start(ids["red/0.png"])
    best = service.get(f"{session}/results", limit=1, outline=True)["items"][0]
    match = service.get(f"{session}/matches/{best['image']}")
    assert (match["box"], match["outline"]) == (best["box"], best["outline"])
    xs, ys = zip(*match["outline"][0], strict=True)
    assert [min(xs), min(ys), max(xs), max(ys)] == pytest.approx(match["box"], abs=3)
    assert max(map(max, match["heat"])) == 1


def test_previews_are_served(service, ids):
    for size in ("thumbnail", "preview"):
        reply = service.http.get(f"/images/{ids['red/0.png']}/{size}")
        image = Image.open(io.BytesIO(reply.content))
        assert (image.format, image.size) == ("JPEG", SIZE)
        assert image.getpixel((80, 60))[0] > 200


def test_a_second_folder_takes_uploads_and_is_not_written_to(service):
    folder = paint_folder(service.folder.parent / "second", each=1)
    before = sorted(folder.rglob("*"))
    path = "/collections/" + service.post("/collections", folder=str(folder))["name"]
    content = {"file": ("../../new.png", as_png(disc("red", 7)))}
    upload = service.call("POST", f"{path}/images", files=content)
    eventually(lambda: service.get(path).items() >= {"state": "ready", "indexed": 4}.items())
    red = service.get(f"{path}/images", folder="red")["items"][0]["id"]
    assert service.ranked(service.start(red, collection="second"))[0] == upload["id"]
    assert upload["name"] == "new.png" and sorted(folder.rglob("*")) == before


def test_sessions_are_listed_renamed_and_deleted(service, ids):
    session = service.start(ids["red/0.png"], name="Reds")
    service.call("PATCH", session, json={"name": "<b>Reds</b>", "learner": "average-vector"})
    newest = service.get("/sessions")["items"][0]
    assert (newest["name"], newest["learner"]) == ("<b>Reds</b>", "average-vector")
    service.call("DELETE", session)
    assert service.http.get(session).status_code == 404
