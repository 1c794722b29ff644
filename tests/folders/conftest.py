import itertools
from types import SimpleNamespace

import pytest

from support.pictures import COLOURS, disc
from support.probed import Probed

seeds = itertools.count(1000)


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    home = tmp_path_factory.mktemp("folders")
    (home / "root").mkdir()
    with Probed(None, home / "data", "--root", home / "root") as running:
        running.root = home / "root"
        yield running


@pytest.fixture
def album(service):
    """A fresh collection of three JPEGs that no other test has, with a session and a mark."""
    folder = service.root / f"album-{next(seeds)}"
    folder.mkdir()
    for colour in COLOURS:
        disc(colour, next(seeds)).save(folder / f"{colour}.jpg")
    name = service.post("/collections", folder=str(folder))["name"]
    service.collection = lambda: service.get(f"/collections/{name}")
    service.ready()
    ids = service.ids()
    session = service.start(ids["red.jpg"])
    marks = {ids["green.jpg"]: "no"}
    service.mark(session, marks)
    before = len(service.described())
    return SimpleNamespace(
        folder=folder,
        name=name,
        ids=ids,
        session=session,
        marks=marks,
        fresh=lambda colour="red": disc(colour, next(seeds)),
        described=lambda: service.described()[before:],
        problems=lambda: {
            problem["path"]: problem
            for problem in service.get(f"/collections/{name}/problems")["items"]
        },
    )
