import socket
import sqlite3
import subprocess
from contextlib import closing

from patchseek_cli.hosting.redis_server import await_redis, find_redis
from patchseek_gateway.catalogue.database import Database
from support.pictures import paint_folder
from support.service import QUICK, Process, Service, eventually, run_cli


def refused(*words, env=QUICK):
    result = run_cli("serve", *words, env=env)
    assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
    return result.stderr


def test_a_taken_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is already in use" in refused("--data", tmp_path, "--port", port)


def test_a_newer_data_folder_is_refused_and_left_alone(tmp_path):
    Database(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "catalogue.sqlite")) as catalogue, catalogue:
        catalogue.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (tmp_path / "catalogue.sqlite").read_bytes()
    assert "newer release" in refused("--data", tmp_path, "--port", 0)
    assert (tmp_path / "catalogue.sqlite").read_bytes() == before


def test_a_mistyped_generator_or_option_is_refused(tmp_path):
    assert "imabag" in refused("--data", tmp_path, "--generator", "imbag")
    assert "colour" in refused("--data", tmp_path, "--option", "colour=1")


def test_a_missing_worker_or_redis_gets_a_503_and_a_second_serve_is_refused(tmp_path):
    folder, data = paint_folder(tmp_path / "photos", each=2), tmp_path / "data"
    with Service(folder, data) as service:
        session = service.start(service.ready() and service.ids()["red/0.png"])
        assert "already using the data folder" in refused(folder, "--data", data, "--port", 0)
        expected = service.ranked(session)

    address = tmp_path / "r.sock"
    words = [find_redis(), "--port", "0", "--unixsocket", address, "--save", ""]
    env = QUICK | {"PATCHSEEK_REDIS_URL": f"unix://{address}"}

    def unavailable(path):
        reply = gateway.http.get(path, timeout=10)
        assert reply.status_code == 503
        return reply.json()["message"]

    with Service(folder, data, env=env, command="gateway") as gateway:
        assert "Redis" in unavailable(f"{session}/results")
        with subprocess.Popen(words, stdout=subprocess.DEVNULL) as redis:
            try:
                await_redis(address)
                assert "patchseek worker learner" in unavailable(f"{session}/results")
                with Process("worker", "learner", "--data", data, log=tmp_path / "w.log", env=env):
                    eventually(lambda: gateway.get("/workers")["total"] == 2)
                    assert gateway.ranked(session) == expected
                    assert "features, segmentation" in unavailable(f"{gateway.url}/readyz")
            finally:
                redis.kill()
        assert "Redis" in unavailable(f"{session}/results")
        gateway.mark(session, {expected[0]: "yes"})
