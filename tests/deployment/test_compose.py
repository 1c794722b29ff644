"""compose.yaml and the Dockerfile, checked and then run as plain processes."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from support.needs import REPOSITORY, require
from support.pictures import paint_folder
from support.service import QUICK, Process, Service, eventually

SECRETS = {"REDIS_PASSWORD": "hush", "PATCHSEEK_TOKEN": "let-me-in"}
WORKERS = ("segmentation", "features", "learner")
DOCKERFILE = (REPOSITORY / "Dockerfile").read_text()


def compose_config(**variables):
    require(shutil.which("docker-compose"), "docker-compose is not on PATH")
    words = ["docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    env = {"PATH": os.environ["PATH"]} | variables
    return subprocess.run(words, cwd=REPOSITORY, env=env, capture_output=True, text=True)


def instruction(pattern):
    return re.findall(f"^{pattern}$", DOCKERFILE, re.MULTILINE)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Container:
    """A service's own words and variables. Only mount points, host names and ports are changed."""

    def __init__(self, service, home, addresses):
        self._swaps = addresses | {
            mount["target"]: str(home / mount["source"]) for mount in service.get("volumes", ())
        }
        env = {name: value for name, value in service["environment"].items() if value is not None}
        command, probe = service["command"], service.get("healthcheck", {}).get("test", [])[1:]
        if "build" in service:
            env = dict(instruction(r"ENV (\w+)=(.*)")) | env
            command = json.loads(instruction("ENTRYPOINT (.*)")[0]) + command
            probe = probe or json.loads(instruction("HEALTHCHECK .* CMD (.*)")[0])
        self.command, self._probe = [*map(self._local, command)], [*map(self._local, probe)]
        self.env = {name: self._local(value) for name, value in env.items()}
        self.env["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"

    def _local(self, text):
        return re.sub("|".join(map(re.escape, self._swaps)), lambda m: self._swaps[m[0]], text)

    def is_healthy(self, **env):
        return not subprocess.run(self._probe, env=os.environ | self.env | env).returncode


class Gateway(Service):
    def __init__(self, container, log):
        self.data = Path(container.env["PATCHSEEK_DATA"])
        Process.__init__(self, log=log, env=container.env, program=container.command)

    def await_answer(self):
        eventually(self._answers)


@pytest.mark.parametrize("missing", [*SECRETS, "IMAGES"])
def test_nothing_starts_without_its_secrets(missing):
    refusal = compose_config(**SECRETS | {"IMAGES": "/photos", missing: ""})
    assert refusal.returncode and missing in refusal.stderr


def test_the_services_are_confined_and_can_be_scaled():
    config = compose_config(**SECRETS, IMAGES="/photos")
    assert not config.returncode and not config.stderr
    services = json.loads(config.stdout)["services"]
    assert instruction("USER (.*)") == ["patchseek"] and services["redis"]["user"] == "redis"
    published = {name: s["ports"][0]["host_ip"] for name, s in services.items() if "ports" in s}
    assert published == {"gateway": "127.0.0.1"}
    for name in WORKERS:
        assert "container_name" not in services[name]
        assert "PATCHSEEK_TOKEN" not in services[name]["environment"]
    mounts = [mount for service in services.values() for mount in service.get("volumes", ())]
    assert all(mount.get("read_only") for mount in mounts if mount["source"] == "/photos")


def test_its_commands_make_a_working_service(tmp_path):
    require(shutil.which("redis-server"), "redis-server is not on PATH")
    config = compose_config(**SECRETS, **QUICK, IMAGES=str(paint_folder(tmp_path / "photos")))
    addresses = {"@redis": "@127.0.0.1", "0.0.0.0": "127.0.0.1"}
    addresses |= {"6379": str(free_port()), "8420": str(free_port())}
    containers = {
        name: Container(service, tmp_path, addresses)
        for name, service in json.loads(config.stdout)["services"].items()
    }
    with ExitStack() as running:

        def up(name):
            launch = {"env": containers[name].env, "program": containers[name].command}
            return running.enter_context(Process(log=tmp_path / f"{name}.log", **launch))

        up("redis")
        eventually(containers["redis"].is_healthy)
        assert not containers["redis"].is_healthy(REDISCLI_AUTH="wrong")
        assert not containers["gateway"].is_healthy()
        gateway = running.enter_context(Gateway(containers["gateway"], tmp_path / "gateway.log"))
        up("segmentation"), up("learner")
        gateway.await_answer()
        assert containers["gateway"].is_healthy() and not containers["features"].is_healthy()
        assert gateway.http.get(f"{gateway.url}/readyz").status_code == 503

        up("features"), up("features")
        gateway.ready(indexed=18)
        eventually(lambda: gateway.get("/workers")["total"] == 5)
        assert all(containers[name].is_healthy() for name in WORKERS)
        assert httpx.get(f"{gateway.url}/readyz", trust_env=False).is_success
        assert httpx.get(f"{gateway.url}/api/v1/collections", trust_env=False).status_code == 401
        assert gateway.token == SECRETS["PATCHSEEK_TOKEN"]

        ids = gateway.ids()
        best = gateway.ranked(gateway.start(ids["red/0.png"]))[:5]
        assert set(best) == {ids[f"red/{number}.png"] for number in range(1, 6)}
