import os
import shutil
from urllib.parse import unquote_to_bytes

from support.needs import require
from support.pictures import disc, paint_folder
from support.probed import Probed

NAMES = [
    "caf\u00e9.jpg",
    "cafe\u0301.jpg",
    'it\'s "quoted".jpg',
    "two\nlines.jpg",
    "<img src=x onerror=alert(1)>.jpg",
    "=1+1.jpg",
    "100% ?#&_.jpg",
]


def test_names_survive(service, album):
    for name in [*NAMES, os.fsdecode(b"caf\xe9.jpg")]:
        album.fresh().save(album.folder / name)
    assert service.rescan()["indexed"] == 3 + len(NAMES) + 1
    ids = service.ids()
    assert set(ids) == {*album.ids, *NAMES, r"caf\xe9.jpg"}
    results = service.get(f"{album.session}/results")["items"]
    located = {unquote_to_bytes(result["location"].removeprefix("file://")) for result in results}
    assert located == {
        bytes(file) for file in album.folder.iterdir() if file.stem not in ("red", "green")
    }
    assert set(service.ranked(album.session, name="CAF\u00c9")) == {ids[n] for n in NAMES[:2]}
    assert service.ranked(album.session, name="% ?") == [ids[NAMES[-1]]]


def test_content_counts_and_extensions_do_not(service, album):
    for name in ("wrong.gif", "UPPER.JPG", "none", "wrong.txt"):
        album.fresh().save(album.folder / name, "PNG")
    assert (service.rescan()["indexed"], album.problems()) == (7, {})


def test_problems_are_listed_and_litter_is_not(service, album):
    photo = (album.folder / "red.jpg").read_bytes()
    (album.folder / "cut.jpg").write_bytes(photo[: len(photo) // 2])
    (album.folder / "clip.mp4").write_bytes(b"\0\0\0\x18ftypmp42" + bytes(100))
    album.fresh().save(album.folder / "shot.NEF", "TIFF")
    os.mkfifo(album.folder / "pipe.jpg")
    for litter in ("._red.jpg", "Thumbs.db", "@eaDir/red.jpg/thumb.jpg", ".thumbnails/a.jpg"):
        (album.folder / litter).parent.mkdir(parents=True, exist_ok=True)
        album.fresh().save(album.folder / litter, "JPEG")
    collection = service.rescan()
    assert [collection[n] for n in ("found", "indexed", "skipped", "failed")] == [7, 3, 3, 1]
    reasons = {path: problem["reason"] for path, problem in album.problems().items()}
    assert "video" in reasons["clip.mp4"] and "raw" in reasons["shot.NEF"]
    assert "regular" in reasons["pipe.jpg"] and reasons["cut.jpg"]


def test_links_are_followed_under_roots_alone(service, album, tmp_path):
    sibling = service.root / f"beside-{album.name}"
    for place in (sibling, tmp_path / "private"):
        place.mkdir()
        album.fresh().save(place / "photo.jpg")
    links = {
        "loop": album.folder,
        "self": "self",
        "beside": sibling,
        "outside": tmp_path / "private",
        "outside.jpg": tmp_path / "private/photo.jpg",
    }
    for name, target in links.items():
        (album.folder / name).symlink_to(target)
    (sibling / "back").symlink_to(sibling)
    service.rescan()
    assert set(service.ids()) == {*album.ids, "beside/photo.jpg"}
    assert set(album.problems()) == {"self", "outside", "outside.jpg"}


def test_every_public_format_is_indexed_and_turned_copies_find_each_other(
    service, album, shared_data
):
    shutil.copytree(shared_data / "formats", album.folder / "formats")
    collection = service.rescan()
    assert (collection["indexed"], album.problems()) == (3 + 72, {})
    turned = {image for path, image in service.ids().items() if "Landscape" in path}
    example = service.ids()["formats/exif_orientation/Landscape_6.jpg"]
    results = service.get(f"{service.start(example)}/results", limit=len(turned) - 1)["items"]
    assert {result["image"] for result in results} == turned - {example}
    assert all(result["width"] > result["height"] for result in results)


def test_closed_folders_and_our_own_do_not_stop_the_scan(tmp_path):
    # Root ignores permissions, unless it gives up the capabilities that let it.
    prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    require(not prefix or shutil.which("setpriv"), "setpriv is not installed")
    folder = paint_folder(tmp_path / "photos", each=2)
    data = folder / "inside" / "data"
    data.parent.mkdir()
    with Probed(folder, data, prefix=prefix) as service:
        service.ready(indexed=6, failed=0)
        disc("red", 9).save(folder / "closed.png")
        for closed in ("closed.png", "green"):
            (folder / closed).chmod(0)
        assert service.rescan()["indexed"] == 6
        problems = service.get("/collections/photos/problems")["items"]
        denied = {p["path"] for p in problems if "Permission denied" in p["reason"]}
        assert denied == {"closed.png", "green/"}
        for closed in ("closed.png", "green"):
            (folder / closed).chmod(0o700)
        assert (service.rescan()["indexed"], service.collection()["failed"]) == (7, 0)
