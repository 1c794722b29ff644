"""Runs the real services for a benchmark, and times what a user would wait for."""

import random
import re
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
from tests.support.service import Process, Service

from benchmarks import inputs

PAGE = 16
# Asking costs the gateway some time, so a long wait asks less often.
POLL_SHARE, SHORTEST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.01, 0.05, 1
SERVICE_TITLE = re.compile(r"patchseek (?:worker )?(gateway|segmentation|features|learner)")


class Server(Service):
    def __init__(self, folder, data, *words, env=None, **options):
        super().__init__(folder, data, *words, env=env, **options)

    def close(self):
        self.stop()

    def settled(self, name, while_waiting=lambda _: None, **expected):
        """The collection, once it is ready and has the expected figures."""
        began, expected = time.monotonic(), expected | {"state": "ready"}
        while not expected.items() <= (found := self.get(f"/collections/{name}")).items():
            assert not found["failed"] and self.process.poll() is None, self.output()
            assert "failed" not in (found["notice"] or ""), found["notice"]
            while_waiting(found)
            pause = POLL_SHARE * (time.monotonic() - began)
            time.sleep(min(max(pause, SHORTEST_POLL_SECONDS), LONGEST_POLL_SECONDS))
        return found

    def index(self, folder):
        """Adds a folder. Gives the collection and the seconds until all of it is searchable."""
        began = time.perf_counter()
        collection = self.settled(self.post("/collections", folder=str(folder))["name"])
        return collection, time.perf_counter() - began

    def gigabytes(self):
        """Summed PSS of every service and Redis, mapped pages included."""
        total = 0
        for process in self.members():
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
        return total / 1e9

    def cpu_seconds(self):
        """By service. Unlike the clock, it says something on a busy machine too."""
        spent = Counter()
        for process in self.members():
            title = SERVICE_TITLE.match(" ".join(process.cmdline()))
            spent[title[1] if title else "Redis and supervisor"] += sum(process.cpu_times()[:2])
        return spent

    def timed_scan(self, name):
        """Seconds from asking for a scan until the collection is ready again."""
        began = time.perf_counter()
        self.post(f"/collections/{name}/scan")
        self.settled(name)
        return time.perf_counter() - began


class Worker(Process):
    def close(self):
        self.stop()


@contextmanager
def scratch(work):
    work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=work) as folder:
        yield Path(folder)


def serving(*arguments, **options):
    return closing(Server(*arguments, **options))


@contextmanager
def timed_restart(collection, *arguments):
    """A server on a data folder that is indexed already, and a table's row about its start."""
    began = time.perf_counter()
    with serving(*arguments) as server:
        User(server, collection, 0)
        yield (
            server,
            ("From a restart to the first results", f"{time.perf_counter() - began:.1f} s"),
        )


def warm_up(arguments, server):
    """Has every process load its code, and every feature worker the network."""
    server.index(inputs.crops(arguments, 32))


def label_of(image):
    return image["paths"][0].partition("/")[0]


class User:
    """Looks for the images of one random image's folder, and marks every page truthfully."""

    def __init__(self, server, collection, seed):
        self._server, self.marked = server, []
        offset = random.Random(seed).randrange(min(collection["indexed"], 3000))
        listed = server.get(f"/collections/{collection['name']}/images", offset=offset, limit=1)
        [self.example] = listed["items"]
        start = {"collection": collection["name"], "examples": [{"image": self.example["id"]}]}
        self._session = "/sessions/" + server.post("/sessions", **start)["id"]
        self.page = self.results()

    def results(self, limit=PAGE, **query):
        return self._server.get(f"{self._session}/results", limit=limit, **query)["items"]

    def wants(self, image):
        return label_of(image) == label_of(self.example)

    def mark(self, images):
        self.marked += images
        labels = {image["id"]: "yes" if self.wants(image) else "no" for image in images}
        self._server.mark(self._session, labels)

    def play(self):
        """One round: store the page's marks and fetch the next page. Gives its seconds."""
        began = time.perf_counter()
        self.mark(self.page)
        self.page = self.results()
        return time.perf_counter() - began


def median_ms(seconds):
    return 1000 * statistics.median(seconds)


def print_table(header, rows):
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
