"""Workers on other hosts, which have a Redis URL and an S3 URL and see none of our folders."""

import io
import shutil
import signal
import sqlite3
import subprocess
from collections import Counter
from contextlib import ExitStack, closing

import pytest
from PIL import Image

from support.needs import require
from support.pictures import disc, paint_folder
from support.probed import PROBE
from support.service import Process, Service, eventually

KINDS = ("segmentation", "features", "learner")
EACH = 50


class Fleet(ExitStack):
    def __init__(self, network, s3, home):
        super().__init__()
        self.network, self.home, self.private, self.workers = network, home, home / "private", {}
        hub = network.address("hub")
        self.env = s3 | {
            "PATCHSEEK_REDIS_URL": f"redis://:hush@{hub}/0",
            "PATCHSEEK_STORE_URL": "s3://pictures/fleet",
            "PROBE_SECONDS": "0.06",
        }

    def start_gateway(self):
        program = [*self.network.on("hub"), "redis-server", "--requirepass", "hush", "--save", ""]
        self.enter_context(Process(log=self.home / "redis.log", program=program))
        folder, data = paint_folder(self.private / "photos", EACH), self.private / "data"
        env = self.env | {"PATCHSEEK_CACHE": str(self.private / "cache")}
        self.gateway = self.enter_context(Service(folder, data, *PROBE, env=env, command="gateway"))
        return self.gateway

    def join(self, host):
        self.network.add(host)
        prefix = self.network.on(host, hidden=self.private)
        assert not subprocess.check_output([*prefix, "ls", self.private])
        own = {"PATCHSEEK_CACHE": self.home / host, "PROBE_LOG": self.home / f"{host}.described"}
        own["PROBE_LOG"].touch()
        launch = {"log": self.home / f"{host}.log", "env": self.env | own, "prefix": prefix}
        self.workers[host] = [
            self.enter_context(Process("worker", kind, "--processes", 1, *PROBE[:2], **launch))
            for kind in KINDS
        ]

    def described_by(self, host):
        return (self.home / f"{host}.described").read_text().splitlines()

    def await_hosts(self, count):
        def kinds():
            return Counter(worker["kind"] for worker in self.gateway.get("/workers")["items"])

        eventually(lambda: list(kinds().values()) == [count] * 4)


@pytest.fixture
def fleet(network, s3, tmp_path):
    require(shutil.which("redis-server"), "redis-server is not on PATH")
    with Fleet(network, s3, tmp_path) as made:
        yield made


def ranking(gateway, session, token):
    items = gateway.get(f"{session}/results", limit=1000, ranking=token)["items"]
    return [(item["paths"][0], item["score"], item["box"]) for item in items]


def test_hosts_join_and_leave_with_nothing_lost_or_stored_twice(fleet):
    gateway = fleet.start_gateway()
    fleet.join("east")
    eventually(lambda: gateway.collection()["indexed"])
    fleet.join("west")
    fleet.await_hosts(2)
    # Whatever the machine's speed, both hosts have work in hand when the cable is pulled.
    for number in range(EACH):
        disc("red", EACH + number).save(gateway.folder / "red" / f"later-{number}.png")
    before = {host: len(fleet.described_by(host)) for host in fleet.workers}
    eventually(lambda: all(len(fleet.described_by(host)) > n for host, n in before.items()))
    fleet.network.plug("east", False)
    assert gateway.collection()["state"] == "indexing"
    gateway.ready(indexed=4 * EACH, failed=0)

    # An upload, a drawn box and a thumbnail cross the store as well.
    ids, upload = gateway.ids(), io.BytesIO()
    disc("red", 999).save(upload, "PNG")
    example = gateway.call("POST", "/images", files={"file": ("mine.png", upload.getvalue())})
    session = gateway.start(example["id"], {"image": ids["red/0.png"], "box": [60, 45, 100, 75]})
    gateway.mark(session, {ids["green/0.png"]: "no", ids["blue/0.png"]: "no"})
    thumbnail = gateway.http.get(f"/images/{ids['blue/1.png']}/thumbnail")
    assert Image.open(io.BytesIO(thumbnail.content)).size == (160, 120)
    token = gateway.get(f"{session}/results")["ranking"]
    from_west = ranking(gateway, session, token)
    assert len({path for path, *_ in from_west}) == len(from_west) == 4 * EACH - 3
    assert all(path.startswith("red/") for path, *_ in from_west[:EACH])

    # The first host comes back, with the jobs that it held, and the second one dies.
    fleet.network.plug("east", True)
    fleet.await_hosts(2)
    for worker in fleet.workers["west"]:
        worker.stop(signal.SIGKILL)
    assert ranking(gateway, session, token) == from_west

    with closing(sqlite3.connect(gateway.data / "catalogue.sqlite")) as catalogue:
        rows = [row for (row,) in catalogue.execute("SELECT row FROM entries ORDER BY row")]
        assert rows == list(range(4 * EACH))
        assert catalogue.execute("SELECT sum(rows) FROM shards").fetchone() == (4 * EACH,)
    assert not (gateway.data / "store").exists()
