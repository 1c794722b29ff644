import shutil

import pytest
from PIL import Image

from support.service import eventually


def retag(file, **tags):
    """Replace a JPEG's EXIF and leave its pixels' bytes alone, as a tag editor does."""
    exif = Image.Exif()
    exif.update({{"artist": 0x013B, "orientation": 0x0112}[n]: v for n, v in tags.items()})
    block, content = exif.tobytes(), file.read_bytes()
    file.write_bytes(
        content[:2] + b"\xff\xe1" + (len(block) + 2).to_bytes(2, "big") + block + content[2:]
    )


def test_a_move_recomputes_nothing_and_keeps_marks(service, album):
    (album.folder / "sorted").mkdir()
    (album.folder / "green.jpg").rename(album.folder / "sorted/leaf.JPEG")
    assert service.rescan()["found"] == 3
    assert service.ids()["sorted/leaf.JPEG"] == album.ids["green.jpg"]
    assert service.marks(album.session) == album.marks and album.described() == []


def test_a_copy_is_one_image_with_two_paths(service, album):
    shutil.copy(album.folder / "blue.jpg", album.folder / "copy.jpg")
    assert service.rescan()["indexed"] == 4
    [result] = service.get(f"{album.session}/results")["items"]
    assert result["paths"] == ["blue.jpg", "copy.jpg"] and album.described() == []


def test_moving_the_whole_folder_keeps_the_collection(service, album):
    moved = album.folder.rename(album.folder.with_name(f"moved-{album.name}"))
    assert service.post("/collections", folder=str(moved))["name"] == album.name
    service.ready(folder=str(moved), online=True)
    assert service.ids() == album.ids
    assert service.marks(album.session) == album.marks and album.described() == []


def test_a_copy_of_the_folder_is_another_collection(service, album):
    copy = shutil.copytree(album.folder, album.folder.with_name(f"copy-{album.name}"))
    assert service.post("/collections", folder=str(copy))["name"] != album.name


def test_new_pixels_are_a_new_image_without_the_marks(service, album):
    album.fresh().save(album.folder / "green.jpg")
    service.rescan()
    new = service.ids()["green.jpg"]
    assert new != album.ids["green.jpg"] and album.described() == ["green.jpg"]
    assert service.ranked(album.session) == [new, album.ids["blue.jpg"]]


@pytest.mark.parametrize("name", ["green.jpg", "renamed.jpg"])
def test_new_tags_keep_the_id_and_the_marks(service, album, name):
    retag((album.folder / "green.jpg").rename(album.folder / name), artist="someone")
    service.rescan()
    assert service.ids()[name] == album.ids["green.jpg"]
    assert service.marks(album.session) == album.marks
    assert service.ranked(album.session) == [album.ids["blue.jpg"]]


def test_new_tags_leave_an_estimate_as_it_was(service, album):
    service.post(f"{album.session}/sample")
    service.mark(album.session, {album.ids["blue.jpg"]: "yes"})
    before = service.get(f"{album.session}/estimate")
    retag(album.folder / "blue.jpg", artist="someone")
    service.rescan()
    assert (before["state"], service.get(f"{album.session}/estimate")) == ("ready", before)


def test_marks_survive_a_tag_editor_that_keeps_the_original(service, album):
    shutil.copy(album.folder / "green.jpg", album.folder / "green.jpg_original")
    retag(album.folder / "green.jpg", artist="someone")
    service.rescan()
    assert service.marks(album.session)[service.ids()["green.jpg"]] == "no"
    assert service.ranked(album.session) == [album.ids["blue.jpg"]]


def test_marks_survive_a_tag_edit_that_is_seen_half_written_and_then_undone(service, album):
    file = album.folder / "green.jpg"
    original = file.read_bytes()
    retag(file, artist="someone")
    edited = file.read_bytes()
    for content in (edited[:900], edited, original):
        file.write_bytes(content)
        service.rescan()
        assert service.marks(album.session) == album.marks
    assert service.ids() == album.ids
    assert service.ranked(album.session) == [album.ids["blue.jpg"]]


def test_a_new_orientation_tag_turns_the_boxes(service, album):
    mark = {"image": album.ids["blue.jpg"], "label": "yes", "box": [10, 20, 50, 40]}
    service.post(f"{album.session}/marks", marks=[mark])
    retag(album.folder / "blue.jpg", orientation=6)
    service.rescan()
    [kept] = service.get(f"{album.session}/marks", label="yes")["items"]
    assert (kept["image"], kept["width"], kept["box"]) == (mark["image"], 120, [80, 10, 100, 50])


def test_a_deleted_file_leaves_the_results_and_keeps_its_marks(service, album):
    contents = {name: (album.folder / name).read_bytes() for name in ("green.jpg", "blue.jpg")}
    for name in contents:
        (album.folder / name).unlink()
    assert service.rescan()["found"] == 1
    assert service.ranked(album.session) == [] and service.marks(album.session) == album.marks
    for name, content in contents.items():
        (album.folder / name).write_bytes(content)
    service.rescan()
    assert service.ranked(album.session) == [album.ids["blue.jpg"]] and album.described() == []


@pytest.mark.parametrize("leaves_mount_point", [False, True])
def test_an_unplugged_drive_deletes_nothing(service, album, leaves_mount_point):
    away = album.folder.rename(album.folder.with_name(f"away-{album.name}"))
    if leaves_mount_point:
        album.folder.mkdir()
    collection = service.rescan()
    assert not collection["online"] and str(album.folder) in collection["notice"]
    assert service.ids() == album.ids and service.ranked(album.session) == [album.ids["blue.jpg"]]
    away.rename(album.folder)
    service.ready(online=True, notice=None)
    assert album.described() == []


def test_a_file_is_picked_up_unasked_once_it_is_fully_copied(service, album, tmp_path):
    album.fresh().save(tmp_path / "whole.jpg")
    content = (tmp_path / "whole.jpg").read_bytes()
    with (album.folder / "arriving.jpg").open("wb", buffering=0) as file:
        file.write(content[:1500])
        eventually(album.problems, 20)
        file.write(content[1500:])
    service.ready(20, indexed=4, failed=0)
    assert service.ranked(album.session)[0] == service.ids()["arriving.jpg"]
