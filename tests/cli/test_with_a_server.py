"""The shell commands as clients of a running `serve`."""

import json
import os
import socket
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from patchseek_cli.hosting.data_folder import owning
from support.needs import REPOSITORY
from support.pictures import disc
from support.service import PATCHSEEK, Process, eventually, run_cli

FAULTY = REPOSITORY / "tests" / "plugins" / "faulty_plugins.py"


@pytest.fixture
def cli(service):
    return lambda *words, **options: run_cli(*words, "--data", service.data, **options)


def test_search_by_url_prints_json_and_leaves_no_session(service):
    remote = "--url", service.url, "--token", service.token
    like = service.folder / "red/0.png"
    done = run_cli("search", "discs", "--like", f"{like}@30,20,130,100", "--all", "--json", *remote)
    results = json.loads(done.stdout)
    assert (len(results), done.stderr) == (17, "")
    assert results[0]["path"].startswith(f"{service.folder}/red/")
    assert [one["score"] for one in results] == sorted((o["score"] for o in results), reverse=True)
    assert service.get("/sessions")["total"] == 0


def test_a_closed_pipe_is_no_error(service):
    reading, writing = os.pipe()
    os.close(reading)
    words = "search", service.folder, "--like", "red/0.png", "--data", service.data
    done = subprocess.run([*PATCHSEEK, *words], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_an_earlier_upload_outlives_a_search_with_it(service, cli, tmp_path):
    disc("blue", 50).save(file := tmp_path / "mine.png")
    image = service.call("POST", "/images", files={"file": file.read_bytes()})
    assert "/blue/" in cli("search", "discs", "--like", file, "-n", 1).stdout
    assert service.get(f"/images/{image['id']}") == image


def test_a_saved_search_is_listed_and_exported(service, cli, tmp_path):
    cli("search", service.folder, "--like", "red/0.png", "--unlike", "blue/1.png", "--save", "reds")
    report = json.loads(cli("status", "--json").stdout)
    [session] = report["sessions"]
    assert (report["server"], session["name"], session["examples"]) == (service.url, "reds", 1)
    lines = cli("export", "reds", "--top", 1).stdout.splitlines()
    assert [line.partition("/")[0] for line in lines[1:]] == ["red", "blue", "red"]
    done = cli("export", session["id"], "--format", "crops", "-o", tmp_path / "c.zip", "--json")
    assert json.loads(done.stdout)["bytes"] == (tmp_path / "c.zip").stat().st_size
    assert zipfile.ZipFile(tmp_path / "c.zip").namelist()
    service.call("DELETE", f"/sessions/{session['id']}")


def test_bags_export_as_numpy_arrays(service, cli, tmp_path):
    assert cli("export", service.folder, "-o", tmp_path / "bags.npz").returncode == 0
    with np.load(tmp_path / "bags.npz") as bags:
        assert sorted(bags["paths"]) == sorted(service.ids())
        assert bags["offsets"][-1] == len(bags["instances"])


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["search", "discs"], 2, "Missing option '--like'"),
        (["search", "discs", "--like", "missing.png"], 2, "'missing.png' is not a file"),
        (["search", "discs", "--like", "notes.jpg"], 1, "notes.jpg: "),
        (["search", "discs", "--like", "a.png@0,0,900,900"], 1, "160 x 120"),
        (["search", "discs", "--like", "a.png", "--unlike", "a.png"], 1, "both --like and"),
        (["search", "discs", "--like", "a.png", "--learner-option", "x=1"], 1, "bad option"),
        (["index", "discs", "--plugin", FAULTY], 1, "has not loaded"),
        (["index", "nowhere"], 1, "neither a folder nor a collection"),
        (["index", "."], 1, "--root"),
        (["export", "nothing"], 1, "no session has the id or name 'nothing'"),
    ],
)
def test_mistakes_get_a_message_and_leave_nothing(service, cli, tmp_path, words, status, message):
    (tmp_path / "notes.jpg").write_text("not an image")
    disc("red", 60).save(tmp_path / "a.png")
    uploads = set(service.data.glob("uploads/*"))
    done = cli(*words, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert service.get("/sessions")["total"] == 0
    assert {file for file in service.data.glob("uploads/*") if file.is_file()} <= uploads


def test_a_server_that_is_still_starting_is_waited_for(service, tmp_path):
    data, log = tmp_path / "data", tmp_path / "log"
    with owning(data), socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = {"url": f"http://127.0.0.1:{deaf.getsockname()[1]}", "token": service.token}
        (data / "server.json").write_text(json.dumps(address))
        with Process("index", service.folder, "--data", data, log=log) as indexing:
            eventually(lambda: indexing.output())
            assert indexing.output().startswith("Waiting for another Patchseek")
            (data / "server.json").write_text(json.dumps(address | {"url": service.url}))
            assert indexing.process.wait(60) == 0
            assert "18 indexed" in indexing.output()


def test_help_loads_no_heavy_library():
    script = """
import sys
from patchseek_cli.main import cli
for words in ([], ["search"], ["index"], ["status"], ["export"], ["plugin", "check"]):
    cli([*words, "--help"], standalone_mode=False)
sys.exit(" ".join({"numpy", "pydantic", "httpx", "celery"} & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
