import json
from pathlib import Path

import numpy as np
import pytest
from patchseek_detections import Detections

from patchseek import PatchseekError, Picture
from patchseek.conformance import parametrize_with_checks

SAMPLE = Path(__file__).with_name("megadetector.json")
WHOLE = [[0, 0, 1, 1]]


def boxes(path, file=SAMPLE, size=(80, 40), **options):
    picture = Picture.of(np.zeros((size[1], size[0], 3), np.uint8), path)
    return Detections({"file": file, **options}).segment(picture).boxes.tolist()


@pytest.fixture
def coco(tmp_path):
    document = {
        "images": [{"id": 7, "file_name": "D:\\survey\\café.jpg", "width": 160, "height": 80}],
        "annotations": [{"image_id": 7, "bbox": [40, 20, 80, 20]}, {"image_id": 7, "bbox": []}],
    }
    file = tmp_path / "coco.json"
    file.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8-sig")
    return file


@parametrize_with_checks(Detections({"file": SAMPLE}))
def test_keeps_the_contract(plugin, check):
    check(plugin)


def test_confident_boxes_come_first_and_stay_inside():
    assert boxes("0.png") == [[0.25, 0, 0.5, 0.5], [0.5, 0.5, 1, 0.75]]
    assert boxes("0.png", max_boxes=1) == boxes("0.png", min_confidence=0.5) == boxes("0.png")[:1]


@pytest.mark.parametrize("path", ["site/empty.png", "site/broken.png", "new.png", ""])
def test_an_image_without_boxes_is_one_region(path):
    assert boxes(path) == WHOLE


def test_coco_boxes_are_scaled_by_the_listed_size(coco):
    found = boxes("images/cafe\u0301.jpg", coco, strip="D:\\survey", prepend="images")
    assert found == [[0.25, 0.25, 0.75, 0.5]]


def test_paths_that_are_off_by_a_folder_name_the_option(coco):
    with pytest.raises(PatchseekError, match="set strip=D:/survey/"):
        boxes("café.jpg", coco)
    with pytest.raises(PatchseekError, match="set prepend=images/"):
        boxes("images/0.png")


def test_boxes_for_a_turned_image_are_refused(coco):
    with pytest.raises(PatchseekError, match="40 x 80 when upright"):
        boxes("café.jpg", coco, size=(40, 80), strip="D:/survey")


def as_detected(conf, bbox):
    return json.dumps({"images": [{"file": "0.png", "detections": [{"conf": conf, "bbox": bbox}]}]})


def as_coco(bbox):
    return json.dumps({"images": [], "annotations": [{"image_id": 1, "bbox": bbox}]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not JSON"),
        ("[]", "not a valid COCO"),
        (as_detected(np.nan, [0, 0, 1, 1]), "images.0.detections.0.conf: .* finite"),
        (as_detected(1, [10, 10, 30, 20]), "it is in pixels"),
        (as_coco([0.1, 0.1, 0.5, 0.5]), "its boxes are fractions"),
        (as_coco([1, None, 5, 5]), "annotations.0.bbox.1: "),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(PatchseekError, match=f"bad.json is.* {message}"):
        boxes("0.png", tmp_path / "bad.json")


def test_the_fingerprint_follows_the_content(coco):
    before = Detections({"file": coco}).fingerprint()
    coco.write_bytes(SAMPLE.read_bytes())
    assert Detections({"file": coco}).fingerprint() != before
