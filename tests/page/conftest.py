"""One real `serve` and one Chromium for all of these tests."""

import os
from contextlib import ExitStack, closing, contextmanager

import pytest
from PIL import ExifTags, Image

from support.addresses import addresses
from support.browsing import CHROMIUM, Visit, chromium
from support.needs import require
from support.pictures import disc, paint_folder
from support.service import QUICK, Service

TOKEN = "open sesame+&=/"


def camera_tags(taken):
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = "<b>Trap</b>"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    return exif


@pytest.fixture(scope="session")
def odd_names():
    """How each is shown, by its bytes."""
    texts = ["<img src=x onerror=alert(1)>", 'it\'s "quoted"', "two\nlines", "100% ?#&"]
    return {f"{text}.png".encode(): f"{text}.png" for text in texts} | {
        b"caf\xe9.png": r"caf\xe9.png"
    }


@pytest.fixture(scope="session")
def service(tmp_path_factory, odd_names):
    base = tmp_path_factory.mktemp("page")
    folder = paint_folder(base / "root/photos", each=12)
    for name in ("<i>odd & #?", "trap"):
        (folder / name).mkdir()
    for seed, name in enumerate(odd_names):
        disc("green", 100 + seed).save(folder / "<i>odd & #?" / os.fsdecode(name))
    for frame in range(3):
        picture, exif = disc("blue", 200), camera_tags(f"2024:05:01 10:00:0{frame}")
        picture.save(folder / f"trap/burst-{frame}.jpg", quality=90 - frame, exif=exif)
    large = disc("green", 300, (2000, 1500))
    large.save(folder / "trap/large.jpg", exif=camera_tags("2024:08:01 12:00:00"))
    (folder / "<b>cut.jpg").write_bytes((folder / "trap/large.jpg").read_bytes()[:2000])
    (base / "root/empty").mkdir()
    env = QUICK | {"PATCHSEEK_TOKEN": TOKEN}
    with Service(folder, base / "data", "--root", base / "root", env=env) as running:
        running.ready()
        yield running


@pytest.fixture(scope="session")
def ids(service):
    return service.ids()


@pytest.fixture
def session(service, ids):
    return service.start(ids["red/0.png"], name="Red discs")


# Playwright keeps an event loop running, which other folders' tests must not find.
@pytest.fixture(scope="module")
def browser():
    require(CHROMIUM, "Chromium is not installed")
    with chromium() as running:
        yield running


def signed_in(visit):
    visit.page.request.post(f"{visit.url}/api/v1/login", data={"token": TOKEN})
    return visit


@contextmanager
def watched(visit):
    """Any console error fails the test, and with it whatever the content security policy refuses,
    such as another host. A test that provokes failed requests sets `expects_refusals`."""
    visit.faults, visit.expects_refusals = [], False
    with addresses(changing=False):
        yield visit
    excused = "Failed to load resource" if visit.expects_refusals else ()
    assert not [fault for fault in visit.faults if not fault.startswith(excused)]


@pytest.fixture
def visiting(browser, service):
    """Opens a tab in a new profile, for tests that need another screen or other cookies."""
    with ExitStack() as held:

        def start(signs_in=True, **options):
            visit = held.enter_context(closing(Visit(browser, service.url, **options)))
            return held.enter_context(watched(signed_in(visit) if signs_in else visit))

        yield start


@pytest.fixture(scope="module")
def shared_tab(browser, service):
    return signed_in(Visit(browser, service.url))


@pytest.fixture
def visit(shared_tab):
    """A new profile takes longer than most tests, so they share one and wipe it."""
    page, size = shared_tab.page, shared_tab.page.viewport_size
    with watched(shared_tab):
        yield shared_tab
        page.evaluate("localStorage.clear()")
        page.goto("about:blank")
        page.unroute_all()
        page.set_viewport_size(size)
        page.mouse.move(0, 0)
