import subprocess
from contextlib import suppress

import pytest

from support.needs import require
from support.pictures import disc, paint_folder
from support.service import Service, eventually


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", disk], check=False)
    require(mount.returncode == 0, "mounting a small tmpfs needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_is_named_and_recovered_from(tmp_path, small_disk):
    folder = paint_folder(tmp_path / "photos", each=2)
    (tmp_path / "data").symlink_to(small_disk)
    with Service(folder, tmp_path / "data") as service:
        ids = service.ready() and service.ids()
        session = service.start(ids["red/0.png"])
        service.mark(session, {ids["red/1.png"]: "yes"})
        with suppress(OSError):
            (small_disk / "ballast").write_bytes(bytes(24 << 20))

        body = {"marks": [{"image": ids["blue/0.png"], "label": "no"}]}
        reply = service.http.post(f"{session}/marks", json=body)
        assert reply.status_code == 507 and "disk is full" in reply.json()["message"]
        disc("red", 9).save(folder / "new.png")
        assert "full" in eventually(lambda: service.collection()["notice"], 20)
        assert len(service.ranked(session)) == 4

        (small_disk / "ballast").unlink()
        service.ready(30, indexed=7, failed=0, notice=None)
        service.post(f"{session}/marks", **body)
        assert service.marks(session) == {ids["red/1.png"]: "yes", ids["blue/0.png"]: "no"}
