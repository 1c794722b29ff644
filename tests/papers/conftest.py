import os
from unittest import mock

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from patchseek.registry import Registry
from patchseek_cli.main import cli

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 40), "blue": (30, 40, 220)}


@pytest.fixture(scope="session")
def registry():
    return Registry()


@pytest.fixture
def patchseek(tmp_path, monkeypatch):
    """Runs the command line in `tmp_path`, and checks its exit code."""
    monkeypatch.chdir(tmp_path)

    def run(*words, code=0):
        # The command exports its settings.
        with mock.patch.dict(os.environ, PATCHSEEK_CACHE=str(tmp_path / "cache")):
            result = CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    return run


@pytest.fixture
def squares(tmp_path):
    """Three classes of ten images: a coloured square somewhere on grey."""
    rng = np.random.default_rng(0)
    for name, colour in COLOURS.items():
        (tmp_path / "squares" / name).mkdir(parents=True)
        for number in range(10):
            pixels = np.full((32, 40, 3), rng.integers(100, 140), np.uint8)
            y, x = rng.integers(2, 10, 2)
            pixels[y : y + 20, x : x + 24] = colour
            Image.fromarray(pixels).save(tmp_path / "squares" / name / f"{number}.png")
    return tmp_path / "squares"
