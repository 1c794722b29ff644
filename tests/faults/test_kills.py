"""SIGKILL for every kind of process, while images are indexed and marked.

PATCHSEEK_TEST_FAULTS=100 gives the long run, and PATCHSEEK_TEST_SEED another order.
"""

import itertools
import os
import random
import signal
import sqlite3
import threading
import time
from contextlib import closing, suppress

import httpx
import psutil
import pytest

from support.pictures import COLOURS, disc, paint_folder
from support.probed import Probed
from support.service import eventually, run_cli

VICTIMS = [
    "patchseek worker segmentation",
    "patchseek worker features",
    "patchseek worker features process",
    "patchseek worker learner ranker",
    "patchseek worker learner builder",
    "patchseek gateway",
    "redis",
    "serve",
]
FAULTS = int(os.environ.get("PATCHSEEK_TEST_FAULTS", len(VICTIMS)))
SEED = int(os.environ.get("PATCHSEEK_TEST_SEED", 0))
RESUME_SECONDS = 15


class Run:
    def __init__(self, home):
        self.folder, self.data = paint_folder(home / "photos"), home / "data"
        self.files, self.acknowledged, self.doubtful = 18, {}, {}
        self.over = threading.Event()
        self.launch()
        self.ids = sorted(set(self.service.ready() and self.service.ids().values()))
        self.session = self.service.start(self.ids.pop())

    def launch(self):
        self.service = Probed(self.folder, self.data, PROBE_SECONDS=0.05, PATCHSEEK_LEARNER="auto")

    def add_images(self, count):
        for colour in itertools.islice(itertools.cycle(COLOURS), count):
            self.files += 1
            disc(colour, self.files, (48, 36)).save(self.folder / f"{self.files}.png")

    def keep_marking(self, rng):
        while not self.over.wait(0.05):
            image, label = rng.choice(self.ids), rng.choice(["yes", "no", "unsure"])
            self.doubtful.setdefault(image, set()).add(label)
            body = {"marks": [{"image": image, "label": label}]}
            with suppress(httpx.TransportError):
                if self.service.http.post(f"{self.session}/marks", json=body).is_success:
                    self.acknowledged[image], self.doubtful[image] = label, set()

    def kill(self, victim):
        if victim == "serve":
            self.service.stop(signal.SIGKILL)
            self.launch()
            return

        def is_victim(process):
            with suppress(psutil.Error):
                title = " ".join(process.cmdline()).strip()
                return title == victim or (victim == "redis" and "-server" in title)

        eventually(lambda: next(filter(is_victim, self.service.members()), None)).kill()

    def indexed(self):
        with suppress(httpx.TransportError):
            return self.service.collection()["indexed"]
        return 0

    def ranks(self):
        with suppress(httpx.TransportError):
            return self.service.http.get(f"{self.session}/results?limit=1").is_success


@pytest.mark.timeout(120 + 30 * FAULTS)
def test_no_kill_loses_a_mark_or_an_image(tmp_path):
    rng, run = random.Random(SEED), Run(tmp_path)
    marker = threading.Thread(target=run.keep_marking, args=[random.Random(SEED)])
    marker.start()
    try:
        rounds = (rng.sample(VICTIMS, len(VICTIMS)) for _ in itertools.count())
        for victim in itertools.islice(itertools.chain.from_iterable(rounds), FAULTS):
            before = len(run.service.described())
            run.add_images(30)
            eventually(lambda before=before: len(run.service.described()) > before)
            time.sleep(rng.uniform(0, 0.4))
            print("killing", victim)
            run.kill(victim)
            run.add_images(1)
            eventually(lambda: run.indexed() == run.files and run.ranks(), RESUME_SECONDS)
        run.over.set()
        marker.join()
        run.service.ready(found=run.files, indexed=run.files, failed=0)
        stored = run.service.marks(run.session)
        assert run.acknowledged
        for image, label in run.acknowledged.items():
            assert stored[image] in {label} | run.doubtful[image]
        total = run.service.get(f"{run.session}/results")["total"]
        assert total == run.files - len(stored) - 1
    finally:
        run.over.set()
        run.service.__exit__()
    with closing(sqlite3.connect(run.data / "catalogue.sqlite")) as catalogue:
        assert catalogue.execute("SELECT sum(rows) FROM shards").fetchone() == (run.files,)
    assert run_cli("doctor", "--check", "--data", run.data).returncode == 0
