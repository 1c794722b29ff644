"""Runs docs/plugins.md as a reader would."""

import os
import re
import subprocess
import sysconfig

from support.needs import REPOSITORY
from support.pictures import disc, paint_folder


def test_the_tutorial_works_as_written(tmp_path):
    paint_folder(tmp_path / "photos", each=2)
    disc("green", 9).save(tmp_path / "example.png")
    text = (REPOSITORY / "docs" / "plugins.md").read_text()
    for source in re.findall(r"```python\n(.*?)```", text, re.S):
        (tmp_path / source.splitlines()[0].removeprefix("# ")).write_text(source)
    env = os.environ | {
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
        "PATCHSEEK_DATA": str(tmp_path / "data"),
        "PYTHONPATH": str(tmp_path / "site"),
        # pip then installs offline, and leaves the tests' own environment alone.
        "PIP_TARGET": str(tmp_path / "site"),
        "PIP_NO_INDEX": "1",
        "PIP_NO_DEPS": "1",
        "PIP_NO_BUILD_ISOLATION": "0",
    }
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.S))
    printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=env, text=True)
    assert re.findall(r"'(\w+)' passed all", printed) == ["vivid", "edges", "contrast"]
    assert re.findall(r"/photos/(\w+)/", printed) == ["green", "green"]
    assert re.search(r"^tiles +generator +1 ", printed, re.M)
    assert (tmp_path / "regions.png").stat().st_size
