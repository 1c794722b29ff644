"""The shell commands when they have to start the services themselves."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from support.needs import REPOSITORY
from support.pictures import disc, paint_folder
from support.service import Process, eventually, run_cli

ODD_NAMES = [b"two words.png", b"two\nlines.png", b"latin-\xe9.png"]
ENV = {"PATCHSEEK_LEARNER": "best-score"}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("one-off")
    paint_folder(home / "discs", each=2)
    for seed, name in enumerate(ODD_NAMES, 10):
        disc("red", seed).save(home / "discs" / "red" / os.fsdecode(name))
    (home / "discs" / "cut.png").write_bytes((home / "discs/red/0.png").read_bytes()[:200])
    return home


@pytest.fixture(scope="module")
def cli(home):
    return lambda *words, **more: run_cli(*words, "--data", "data", cwd=home, env=ENV, **more)


@pytest.fixture(scope="module")
def indexed(cli):
    return cli("index", "discs", "--generator", "sbn", "--json")


def test_index_reports_failures_in_its_status(indexed):
    report = json.loads(indexed.stdout)
    assert (indexed.returncode, report["state"], report["indexed"]) == (3, "ready", 9)
    assert [problem["path"] for problem in report["problems"]] == ["cut.png"]


def test_search_prints_exact_paths_and_leaves_nothing_behind(home, cli, indexed):
    disc("red", 99).save(home / "outside.png")
    before = set((home / "data").rglob("*.jpg"))
    words = "search", "discs", "--like", "outside.png", "--unlike", "discs/blue/0.png", "-n", 5
    done = cli(*words, "-0", text=False)
    reds = {os.fsencode(file) for file in (home / "discs" / "red").iterdir()}
    assert (set(done.stdout.split(b"\0")), done.stderr) == (reds | {b""}, b"")
    assert not [file for file in (home / "data" / "uploads").rglob("*") if file.is_file()]
    assert set((home / "data").rglob("*.jpg")) == before
    report = json.loads(cli("status", "--json").stdout)
    assert (report["server"], report["sessions"]) == (None, [])
    assert [index["generator"] for index in report["collections"][0]["indexes"]] == ["sbn"]


def test_two_searches_at_once_take_turns_and_see_an_edited_example(home, cli, indexed):
    example, tags = home / "discs/red/0.png", Image.Exif()
    tags[0x010E] = "A caption"
    disc("red", 0).save(example, exif=tags)
    words = "search", "discs", "--like", "red/0.png", "-n", 4
    with ThreadPoolExecutor() as pool:
        one, other = pool.map(lambda _: cli(*words, text=False), range(2))
    assert one.stdout == other.stdout
    printed = one.stdout.splitlines()
    assert len(printed) == 3
    assert all(b"/red/" in path and os.path.isfile(path) for path in printed)  # noqa: PTH113
    assert os.fsencode(example) not in printed
    assert b"needs --null" in one.stderr


def test_an_interrupted_index_says_so_and_leaves_no_process(tmp_path):
    folder, plugins = paint_folder(tmp_path / "discs", 1), REPOSITORY / "tests" / "plugins"
    hanging = "--plugin", plugins / "faulty_plugins.py", "--generator", "moody"
    words = "index", folder, "--data", tmp_path / "data", *hanging, "--option", "fault=hang"
    # A shell's background job ignores Ctrl-C, and so would its children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with Process(*words, log=tmp_path / "log", env=ENV | {"PYTHONUNBUFFERED": "1"}) as indexing:
        eventually(lambda: "what a plugin prints" in indexing.output())
        assert "indexing" in run_cli("status", "--data", tmp_path / "data").stdout
        indexing.stop(signal.SIGINT)
        assert indexing.process.returncode == 130
    shown = run_cli("status", folder, "--data", tmp_path / "data").stdout
    assert "nothing is indexing it" in shown


def test_options_alone_go_to_the_collections_own_generator(cli, indexed):
    done = cli("index", "discs", "--option", "colour=red")
    assert done.returncode == 1
    assert "bad option for generator 'sbn'" in done.stderr


def test_status_of_nothing_makes_no_data_folder(tmp_path):
    done = run_cli("status", "--data", tmp_path / "data")
    assert (done.returncode, list(tmp_path.iterdir())) == (0, [])
    assert "No collections" in done.stdout
