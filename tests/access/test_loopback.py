import io
import stat

import psutil
import pytest
from PIL import Image


def test_it_listens_on_loopback_alone(service):
    sockets = [one for process in service.members() for one in process.net_connections("inet")]
    assert {one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_change(service, headers):
    image = service.ids()["red/0.png"]
    body = {"collection": "photos", "examples": [{"image": image}]}
    before = service.get("/sessions")["total"]
    assert service.http.post("/sessions", json=body, headers=headers).status_code == 403
    for path in ("/collections", f"/images/{image}/thumbnail"):
        assert service.http.get(path, headers=headers).status_code == 403
    assert service.get("/sessions")["total"] == before


def test_the_page_itself_is_let_in_under_a_strict_policy(service):
    assert service.http.get("/collections", headers={"Origin": service.url}).is_success
    policy = service.http.get(service.url).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "*" not in policy


@pytest.mark.parametrize("path", ["root-private", "root/../root-private", "root/link", "data"])
def test_folders_outside_the_roots_are_refused(service, path):
    reply = service.http.post("/collections", json={"folder": f"{service.data.parent}/{path}"})
    assert reply.status_code == 403 and "folder" in reply.json()["fields"]


def test_a_url_is_not_a_folder(service):
    assert service.http.post("/collections", json={"folder": service.url}).status_code == 422


def test_the_data_folder_is_private(service):
    modes = {stat.S_IMODE(path.stat().st_mode) for path in [service.data, *service.data.rglob("*")]}
    assert modes == {0o700, 0o600}


def test_previews_carry_no_tags(service):
    assert Image.open(service.folder / "placed.jpg").getexif().get_ifd(0x8825)
    for size in ("thumbnail", "preview"):
        content = service.http.get(f"/images/{service.ids()['placed.jpg']}/{size}").content
        assert not Image.open(io.BytesIO(content)).getexif() and b"home address" not in content
