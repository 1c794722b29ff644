import pytest
from PIL import Image

from support.pictures import disc, paint_folder
from support.service import Service


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    home = tmp_path_factory.mktemp("loopback")
    folder = paint_folder(home / "root/photos", each=2)
    paint_folder(home / "root-private", each=1)
    (home / "root/link").symlink_to(home / "root-private")
    exif = Image.Exif()
    exif.get_ifd(0x8825).update({1: "N", 2: (51.0, 30.0, 0.0)})
    disc("red", 9).save(folder / "placed.jpg", exif=exif, comment=b"home address")
    with Service(folder, home / "data", "--root", home / "root") as running:
        running.ready()
        yield running
