"""The README's job, from a built wheel, with the default methods on real photos."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig

import pytest

from support.needs import REPOSITORY, require
from support.service import Service


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A clean interpreter that has the wheel and its dependencies, but not the checkout."""
    home = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home]
    subprocess.run(build, cwd=REPOSITORY, check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "env"], check=True)
    [packages] = (home / "env").glob("lib/*/site-packages")
    shutil.unpack_archive(next(home.glob("*.whl")), packages, "zip")
    # A folder that a .pth file names is searched, but its own .pth files are not read.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return home / "env/bin/python"


def test_the_walk_through_finds_the_same_object(installed, shared_data, tmp_path):
    require(shutil.which("curl") and shutil.which("jq"), "curl and jq are not installed")
    for kind in ("apple", "goldmedal"):
        (tmp_path / "photos" / kind).mkdir(parents=True)
        for file in sorted((shared_data / "objects" / kind).iterdir())[::6]:
            shutil.copy(file, tmp_path / "photos" / kind)
    [script] = re.findall(r"```sh\n(API=.*?)```", (REPOSITORY / "README.md").read_text(), re.S)
    program = [installed, "-m", "patchseek_cli"]
    with Service(tmp_path / "photos", tmp_path / "data", env={}, program=program) as service:
        service.ready(generator="dino", indexed=20)
        script = script.replace("http://127.0.0.1:8420", service.url)
        env = os.environ | {"no_proxy": "*"}
        output = subprocess.check_output(["bash", "-eo", "pipefail", "-c", script], env=env)
        stored, *results = map(json.loads, output.splitlines())
        assert stored == {"stored": 1} and len(results) == 3
        assert all(len(result["box"]) == 4 for result in results)

        ids = service.ids()
        apples = [image for path, image in ids.items() if path.startswith("apple")]
        medals = [image for image in ids.values() if image not in apples]
        session = service.start(apples[0])
        service.mark(session, dict.fromkeys(apples[1:4], "yes") | dict.fromkeys(medals[:4], "no"))
        assert service.get(session)["learner"] == "auto"
        assert set(service.ranked(session)[:4]) <= set(apples)
