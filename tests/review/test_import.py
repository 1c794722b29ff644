import pytest


def send(service, session, table):
    content = table if isinstance(table, bytes) else table.encode()
    return service.http.post(f"{session}/marks/import", files={"file": ("marks.csv", content)})


def marks(service, session):
    items = service.get(f"{session}/marks", limit=1000)["items"]
    return {mark["image"]: (mark["label"], mark["boxes"]) for mark in items}


@pytest.fixture
def fresh(service, ids):
    return service.start(ids["red/0.png"])


def test_an_export_comes_back_without_its_predictions(service, session, fresh):
    exported = service.http.get(f"{session}/export?top=20").content
    assert send(service, fresh, exported).json() == {"stored": 4, "skipped": 20}
    assert marks(service, fresh) == marks(service, session)
    assert send(service, session, exported).json() == {"stored": 0, "skipped": 20}


def test_every_awkward_name_finds_its_image_without_an_id(service, session, fresh, ids):
    service.mark(session, {image: "no" for path, image in ids.items() if "/" not in path})
    exported = service.http.get(f"{session}/export").content
    assert send(service, fresh, exported.replace(b",image\r", b",other\r")).is_success
    assert marks(service, fresh) == marks(service, session)


def test_labelling_a_prediction_does_not_confirm_its_box(service, session, fresh):
    exported = service.http.get(f"{session}/export?content=ranking&top=1").content
    send(service, fresh, exported.replace(b",,prediction", b",Yes,prediction"))
    assert marks(service, fresh) == {service.ranked(session)[0]: ("yes", [])}


def test_a_table_as_a_spreadsheet_saves_it(service, session, ids):
    table = (
        "\ufeffSpring survey;;\r\n\r\nLabel ; File;x0;y0;x1;y1\r\n"
        f"TRUE;Red\\3.PNG;10,5;20;60;70\r\nN;{service.folder}/blue/3.png\r\n;;\r\n"
        "0;later.jpg\r\nyes;./red/1.png\r\nno;0.png\r\n"
    )
    before = marks(service, session)
    assert send(service, session, table).json() == {"stored": 4, "skipped": 0}
    assert marks(service, session) == before | {
        ids["red/3.png"]: ("yes", [[10.5, 20, 60, 70]]),
        ids["blue/3.png"]: ("no", []),
        ids["twins/later.jpg"]: ("no", []),
        ids["0.png"]: ("no", []),
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("red/99.png,yes", "no indexed image"),
        ("5.png,yes", "could be"),
        ("red/5.png,cat", "yes, no or unsure"),
        ("red/4.png,no", "marked yes on line 2"),
        ("red/5.png,yes,0,0,900,50", "within the image"),
        ("red/5.png,yes,0,0,50", "y1"),
        (",yes", "no indexed image"),
    ],
)
def test_one_bad_line_stops_everything(service, fresh, line, cause):
    reply = send(service, fresh, f"file,label,x0,y0,x1,y1\nred/4.png,yes\n{line}\n")
    assert reply.status_code == 422
    assert "line 3" in reply.json()["message"]
    assert cause in reply.json()["message"]
    assert marks(service, fresh) == {}


def test_a_column_that_is_there_twice_is_refused(service, fresh):
    reply = send(service, fresh, "file,label,File\nred/4.png,yes,blue/4.png\n")
    assert "two columns called 'file'" in reply.json()["message"]


def test_limits(service, fresh):
    many = "file,label\n" + "".join(f"{number}.png,yes\n" for number in range(10_001))
    assert send(service, fresh, many).status_code == 413
    assert send(service, fresh, b"\n" * (16 * 2**20 + 1)).status_code == 413


def test_marks_can_join_a_round(service, fresh, ids):
    for path, label, round_ in [("red/1", "yes", 1), ("blue/1", "no", 1), ("red/2", "yes", 0)]:
        mark = {"image": ids[f"{path}.png"], "label": label}
        service.post(f"{fresh}/marks", marks=[mark], round=round_)
    assert service.get(fresh)["rounds"] == [
        {"round": 0, "yes": 1, "no": 0, "unsure": 0},
        {"round": 1, "yes": 1, "no": 1, "unsure": 0},
    ]
