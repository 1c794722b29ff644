"""The real product as a child process, and a small HTTP client for it."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import psutil

PATCHSEEK = [sys.executable, "-m", "patchseek_cli"]
# These need no network and no compilation, so they start at once.
QUICK = {"PATCHSEEK_GENERATOR": "sbn", "PATCHSEEK_LEARNER": "best-score"}


def eventually(check, seconds=60):
    """The first truthy result of `check`."""
    give_up = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < give_up, f"{check} did not come true in {seconds} s"
        time.sleep(0.1)
    return result


def run_cli(*words, env=None, **options):
    return subprocess.run(
        [*PATCHSEEK, *map(str, words)],
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=240,
        **{"text": True} | options,
    )


class Process:
    """One `patchseek` command in a process group of its own."""

    def __init__(self, *words, log, env=None, prefix=(), program=PATCHSEEK):
        self.log = log
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                list(map(str, [*prefix, *program, *words])),
                env=os.environ | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        print(self.output()[-5000:])

    def output(self):
        return self.log.read_text(errors="replace")

    def members(self):
        """The live processes of the group."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, ProcessLookupError):
                in_group = os.getpgid(process.pid) == self.process.pid
                if in_group and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def stop(self, number=signal.SIGTERM):
        """Signal the first process alone, and check that none is left behind."""
        self.process.send_signal(number)
        try:
            self.process.wait(30)
            eventually(lambda: not self.members(), 10)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)


class Service(Process):
    """`patchseek serve`, or `patchseek gateway`, once it answers."""

    def __init__(self, folder, data, *words, env=QUICK, command="serve", **launch):
        self.folder, self.data = folder, data
        data.parent.mkdir(parents=True, exist_ok=True)
        (data / "server.json").unlink(missing_ok=True)
        words = [command, *([folder] if folder else []), "--data", data, "--port", 0, *words]
        super().__init__(*words, log=data.with_suffix(".log"), env=env, **launch)
        try:
            eventually(self._answers, 240)
        except BaseException:
            self.stop()
            raise

    def _answers(self):
        assert self.process.poll() is None, self.output()
        with suppress(OSError, ValueError, httpx.TransportError):
            address = json.loads((self.data / "server.json").read_text())
            self.url, self.token = address["url"], address["token"]
            headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
            self.http = httpx.Client(
                base_url=f"{self.url}/api/v1", headers=headers, timeout=120, trust_env=False
            )
            return self.http.get(f"{self.url}/healthz").is_success
        return False

    def call(self, method, path, **options):
        reply = self.http.request(method, path, **options)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def get(self, path, **query):
        return self.call("GET", path, params=query)

    def post(self, path, **body):
        return self.call("POST", path, json=body)

    def collection(self):
        return self.get("/collections")["items"][0]

    def ready(self, seconds=240, **expected):
        """The served collection, once it is ready and has the expected figures."""

        def check():
            found = self.collection()
            return (expected | {"state": "ready"}).items() <= found.items() and found

        return eventually(check, seconds)

    def rescan(self):
        self.post(f"/collections/{self.collection()['name']}/scan")
        return self.ready()

    def ids(self):
        """Image ids by path."""
        page = self.get(f"/collections/{self.collection()['name']}/images", limit=1000)
        return {path: image["id"] for image in page["items"] for path in image["paths"]}

    def start(self, *examples, **settings):
        """A new session's path. An example is an image id, or a dict as the API takes it."""
        examples = [one if isinstance(one, dict) else {"image": one} for one in examples]
        settings = {"collection": self.collection()["name"], "examples": examples} | settings
        return "/sessions/" + self.post("/sessions", **settings)["id"]

    def mark(self, session, labels):
        marks = [{"image": image, "label": label} for image, label in labels.items()]
        self.post(f"{session}/marks", marks=marks)

    def marks(self, session):
        items = self.get(f"{session}/marks", limit=1000)["items"]
        return {mark["image"]: mark["label"] for mark in items}

    def ranked(self, session, **query):
        items = self.get(f"{session}/results", **{"limit": 1000} | query)["items"]
        return [result["image"] for result in items]
