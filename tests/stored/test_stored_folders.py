"""Each format's stored data folder opens whole, and answers as it did when make.py stored it."""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from patchseek_gateway.catalogue.database import MIGRATIONS
from support.probed import Probed
from support.service import run_cli

FORMATS = sorted(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def assert_holds(now, then, where):
    """A later release may add fields to a reply."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_holds(now[name], value, f"{where} {name}")
    elif isinstance(then, list):
        for place, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where} {place}")
    else:
        assert now == (pytest.approx(then, 1e-3) if isinstance(then, float) else then), where


@pytest.mark.parametrize("format", FORMATS)
def test_a_stored_data_folder_opens_whole(tmp_path, format):
    with ZipFile(Path(__file__).with_name(f"{format}.zip")) as archive:
        archive.extractall(tmp_path)
    replies = json.loads((tmp_path / "replies.json").read_text())
    with Probed(tmp_path / "photos", tmp_path / "data") as service:
        service.ready(name="photos", indexed=16, failed=1)
        for route, then in replies.items():
            assert_holds(service.get(route), then, route)
        assert service.described() == []

        file = {"file": ("red.patchseek", (tmp_path / "red.patchseek").read_bytes())}
        session = service.start(concept=service.call("POST", "/concepts/upload", files=file)["id"])
        reds = {i for path, i in service.ids().items() if path.startswith(("red", "uploads"))}
        assert set(service.ranked(session)[:7]) == reds
    check = run_cli("doctor", "--check", "--data", tmp_path / "data")
    assert check.returncode == 0, check.stdout + check.stderr
