"""Plugins that raise, hang or return nonsense, in the real services."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from patchseek.client import ApiError, Client
from patchseek.errors import PatchseekError
from patchseek_cli.hosting.redis_server import await_redis, find_redis
from support.pictures import paint_folder
from support.service import QUICK, Process, Service, eventually, run_cli

FAULTY = Path(__file__).with_name("faulty_plugins.py")
LIMITS = {f"PATCHSEEK_{what}_TIMEOUT": "2" for what in ("IMAGE", "RANK", "IMPORT")}
CAUSES = {"raise": "out of ink", "hang": "time limit", "nonsense": "must be finite"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    home = tmp_path_factory.mktemp("faults")
    (home / "stuck.py").write_text("import time; time.sleep(600)")
    plugins = "--plugin", FAULTY, "--plugin", home / "stuck.py"
    folder = paint_folder(home / "discs", each=2)
    with Service(folder, home / "data", *plugins, env=QUICK | LIMITS) as service:
        service.ready(indexed=6)
        yield Client(service.url)


def test_a_plugin_that_hangs_on_import_is_reported(client):
    [problem] = client.plugins().problems
    assert "stuck.py failed to load: its import took over 2 s" in problem


@pytest.mark.parametrize(("fault", "cause"), CAUSES.items())
def test_a_faulty_generator_spoils_one_image_of_its_own_index(client, fault, cause):
    collection = client.collection("discs")
    index = collection.add_index("moody", {"fault": fault})
    progress = collection.wait(index)
    assert (progress.indexed, progress.failed) == (5, 1)
    [problem] = collection.problems("moody")
    assert problem.path == "blue/0.png"
    assert "'moody'" in problem.reason
    assert cause in problem.reason
    assert collection.status().indexed == 6
    collection.drop_index(index)


@pytest.mark.parametrize(("fault", "cause"), CAUSES.items())
def test_a_faulty_learner_spoils_its_own_round(client, fault, cause):
    collection = client.collection("discs")
    example = collection.images(folder="red")[0]
    session = collection.search(example, learner="sulky", learner_options={"fault": fault})
    with pytest.raises(ApiError, match=f"'sulky'.*{cause}") as refusal:
        session.results()
    assert refusal.value.code == "plugin_failed"
    session.use(learner="best-score")
    assert session.results()[0].paths[0].startswith("red/")


@pytest.mark.parametrize("fault", ["raise", "hang"])
def test_the_check_command_reports_a_fault(fault):
    words = "plugin", "check", "sulky", "--plugin", FAULTY, "--option", f"fault={fault}", "--json"
    done = run_cli(*words, env={"PATCHSEEK_RANK_TIMEOUT": "0.5"})
    assert done.returncode == 1
    faults = {check["name"]: check["fault"] for check in json.loads(done.stdout)["checks"]}
    assert faults["declaration"] is None
    assert CAUSES[fault] in faults["shapes"]


def test_a_worker_with_another_version_or_none_is_reported_and_writes_nothing(tmp_path):
    newer = tmp_path / "newer.py"
    newer.write_text(FAULTY.read_text() + "\nMoody.version = '2'\n")
    socket, data = tmp_path / "r", tmp_path / "data"
    env = QUICK | {"PATCHSEEK_REDIS_URL": f"unix://{socket}", "PATCHSEEK_GENERATOR": "moody"}
    with ExitStack() as held:

        def start(kind, *words):
            words = "worker", kind, "--data", data, "--processes", 1, *words
            return held.enter_context(Process(*words, log=tmp_path / "workers.log", env=env))

        redis = [find_redis(), "--port", "0", "--unixsocket", socket, "--save", ""]
        held.callback(held.enter_context(subprocess.Popen(redis, cwd=tmp_path)).kill)
        await_redis(socket)
        start("segmentation", "--plugin", FAULTY)
        start("features", "--plugin", newer)
        start("features")
        folder = paint_folder(tmp_path / "discs", each=2)
        gateway = Service(folder, data, "--plugin", FAULTY, env=env, command="gateway")
        held.enter_context(gateway)
        reports = "has version 2+", "of 'moody', not 1+", "lacks the plugin 'moody'"
        eventually(lambda: all(text in (gateway.collection()["notice"] or "") for text in reports))
        assert all(text in str(gateway.get("/workers")["items"]) for text in reports)
        assert gateway.collection()["indexed"] == 0
        with pytest.raises(PatchseekError, match="indexing cannot go on: worker"):
            Client(gateway.url).collection("discs").wait(patience=0.3)

        start("features", "--plugin", FAULTY)
        gateway.ready(indexed=5, failed=1, notice=None)
