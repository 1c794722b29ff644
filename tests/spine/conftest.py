import pytest

from support.pictures import paint_folder
from support.service import Service


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """Eighteen painted discs. Tests that share it leave its folder as it is."""
    home = tmp_path_factory.mktemp("spine")
    folder = paint_folder(home / "root" / "My discs")
    (folder / "notes.txt").write_text("not a picture")
    (folder / "empty.jpg").touch()
    with Service(folder, home / "data", "--root", home / "root") as running:
        running.ready()
        yield running


@pytest.fixture(scope="session")
def ids(service):
    return service.ids()
