"""Input past each stated limit is refused, while every process has little memory to spare."""

import io
import json
import re
import struct

import psutil
import pytest
from PIL import Image
from safetensors.numpy import save

from patchseek.opening import MAX_PIXELS
from patchseek.tables import LONGEST_LINE
from patchseek_gateway import limits
from patchseek_gateway.concepts.files import METADATA_KEY, MOST_IMAGES
from support.needs import REPOSITORY, require

SPARE_BYTES = 200 * 2**20
# Of processor time, which a busy machine does not stretch.
MOST_SECONDS = 10
# Just past the limit. Decoded, such a picture would not fit under the cap.
SIDE = 14_143


@pytest.fixture(autouse=True)
def capped(service):
    require(hasattr(psutil.Process, "rlimit"), "only Linux can cap a running process")
    # Redis reserves far more than it uses, and no request body reaches it.
    members = [one for one in service.members() if "-server" not in one.name()]
    before = {one: one.rlimit(psutil.RLIMIT_DATA) for one in members}
    began = sum(sum(one.cpu_times()[:2]) for one in members)
    for one, (_, hard) in before.items():
        one.rlimit(psutil.RLIMIT_DATA, (one.memory_info().data + SPARE_BYTES, hard))
    yield
    # These raise if a process has died.
    for one, old in before.items():
        one.rlimit(psutil.RLIMIT_DATA, old)
    assert sum(sum(one.cpu_times()[:2]) for one in members) - began < MOST_SECONDS


@pytest.fixture
def session(service):
    path = service.start(service.ids()["red/0.png"])
    yield path
    assert service.marks(path) == {}


def refusal(reply, status):
    assert reply.status_code == status, reply.text[:500]
    assert len(reply.content) < 20_000
    return reply.json()["message"]


def claiming_more_pixels(format):
    """A small picture whose header says that it is SIDE x SIDE."""
    file, sizes = io.BytesIO(), {"JPEG": ">HH", "BMP": "<II", "GIF": "<HH"}[format]
    Image.new("RGB", (77, 77), "red").save(file, format)
    return file.getvalue().replace(struct.pack(sizes, 77, 77), struct.pack(sizes, SIDE, SIDE))


@pytest.mark.parametrize("format", ["JPEG", "BMP", "GIF"])
def test_pixels(service, format):
    reply = service.http.post("/images", files={"file": ("a", claiming_more_pixels(format))})
    assert "more than 200 megapixels" in refusal(reply, 422)


@pytest.mark.parametrize(
    ("path", "most"),
    [("/images", limits.MAX_UPLOAD_BYTES), ("/concepts/upload", limits.MAX_CONCEPT_BYTES)],
)
def test_upload_size(service, tmp_path, path, most):
    with (tmp_path / "large").open("w+b") as file:
        file.truncate(most + 1)
        reply = service.http.post(path, files={"file": file})
    assert f"at most {most // 2**20} MiB" in refusal(reply, 413)


@pytest.mark.parametrize("chunked", [False, True])
def test_json_size(service, session, chunked):
    body = b'{"marks": []}'.ljust(limits.MAX_JSON_BYTES + 1)
    reply = service.http.post(f"{session}/marks", content=iter([body]) if chunked else body)
    assert "at most 4 MiB" in refusal(reply, 413)
    assert service.http.post(f"{session}/marks", content=body[:-1]).is_success


@pytest.mark.parametrize("depth", [250, 1_000_000])
def test_json_nesting(service, session, depth):
    reply = service.http.post(f"{session}/marks", content=b"[" * depth + b"]" * depth)
    assert "recursion limit" in refusal(reply, 400)


def test_deep_options_within_the_limit_are_refused_as_options(service, session):
    deep = json.loads("[" * 190 + "]" * 190)
    assert "learner_options" in refusal(
        service.http.patch(session, json={"learner_options": {"a": deep}}), 422
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda: {"marks": [{}] * 1_000_000},
        lambda: dict.fromkeys(map(str, range(300_000)), 0),
        lambda: {
            "marks": [dict.fromkeys("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOP", 0)] * 10_000
        },
        lambda: {"marks": [{"boxes": [[]] * 64}] * 10_000},
    ],
    ids=["empty marks", "unknown fields", "unknown fields in marks", "empty boxes"],
)
def test_a_body_made_of_mistakes(service, session, make):
    refusal(service.http.post(f"{session}/marks", json=make()), 422)


def test_options_or_a_concept_made_of_mistakes(service, session):
    unknown = dict.fromkeys(map(str, range(250_000)), 0)
    reply = service.http.patch(session, json={"learner_options": unknown})
    assert "200 fields" in refusal(reply, 422)
    for header in (unknown, {"images": [{"boxes": [[]] * 64}] * 12_000}):
        content = save({}, {METADATA_KEY: json.dumps({"format": 1} | header)})
        reply = service.http.post("/concepts/upload", files={"file": ("a", content)})
        assert "concept file" in refusal(reply, 422)


def test_marks_boxes_and_examples(service, session):
    example = {"image": service.ids()["red/1.png"]}
    mark = example | {"label": "no"}
    for path, body, most in [
        (f"{session}/marks", lambda n: {"marks": [mark] * n}, limits.MAX_MARKS),
        (
            f"{session}/marks",
            lambda n: {"marks": [mark | {"boxes": [[0, 0, 9, 9]] * n}]},
            limits.MAX_BOXES,
        ),
        (
            "/sessions",
            lambda n: {"collection": "photos", "examples": [example] * n},
            limits.MAX_EXAMPLES,
        ),
    ]:
        assert f"at most {most} items" in refusal(service.http.post(path, json=body(most + 1)), 422)
        assert service.http.post(path, json=body(most)).is_success
    service.mark(session, {example["image"]: None})


@pytest.mark.parametrize(
    ("line", "count", "status", "cause"),
    [
        (b"x" * 99 + b"\n", 170_000, 413, "16 MiB"),
        (b"x\n", 8_000_000, 413, "300,000 lines"),
        (b"x\r", 8_000_000, 413, "300,000 lines"),
        (b"xy,", 5_000_000, 422, "line 2: it has more than 1,000,000 characters"),
    ],
    ids=["bytes", "lines", "old line ends", "cells"],
)
def test_tables(service, session, line, count, status, cause):
    table = b"file,label\n" + line * count
    reply = service.http.post(f"{session}/marks/import", files={"file": ("a.csv", table)})
    assert cause in refusal(reply, status)


def test_the_docs_state_these_limits():
    page = (REPOSITORY / "docs/security.md").read_text()
    stated = {
        name: [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", text)]
        for name, text in re.findall(r"^\| (.+?) \| (\d.+?) \|$", page, re.MULTILINE)
    }
    assert stated == {
        "An image": [MAX_PIXELS / 10**6],
        "An upload": [limits.MAX_UPLOAD_BYTES / 2**20],
        "A JSON body": [limits.MAX_JSON_BYTES / 2**20, 200, limits.MAX_FIELDS],
        "A concept file": [limits.MAX_CONCEPT_BYTES / 2**20, MOST_IMAGES],
        "A CSV of marks": [limits.MAX_TABLE_BYTES / 2**20, limits.MAX_TABLE_LINES, LONGEST_LINE],
        "Marks in a request, a CSV or a sample": [limits.MAX_MARKS],
        "Examples in a session": [limits.MAX_EXAMPLES],
        "Boxes on an image": [limits.MAX_BOXES],
        "Items on a page": [limits.MAX_PAGE],
    }
