"""What more workers give, and how many one gateway can feed: `python -m benchmarks.workers`."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager

from tests.support.service import eventually

from benchmarks import inputs
from benchmarks.running import Worker, print_table, scratch, serving, warm_up
from patchseek_cli.hosting.redis_server import await_redis, find_redis

FREE_PROCESSES = 4


@contextmanager
def running(*words, env=None):
    process = subprocess.Popen(words, env=env, stdout=subprocess.DEVNULL, start_new_session=True)
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def gateway_alone(arguments, *words):
    """A gateway with its Redis, and the environment for its workers."""
    with scratch(arguments.keep) as home:
        socket = home / "redis"
        env = {"PATCHSEEK_REDIS_URL": f"unix://{socket}", "PATCHSEEK_DATA": str(home / "data")}
        env["PATCHSEEK_LOG_LEVEL"] = "WARNING"
        with running(find_redis(), "--port", "0", "--unixsocket", socket, "--save", ""):
            await_redis(socket)
            words = "--root", arguments.keep, *words
            with serving(None, home / "data", *words, env=env, command="gateway") as server:
                yield server, env


@contextmanager
def confined_to(cores):
    """Processes that start meanwhile inherit it."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def real_rate(arguments, feature_workers, all_cores):
    """Each feature worker is held to a core of its own. The other services share `all_cores`."""
    folder = inputs.photos(arguments, arguments.photos)
    cores, words = all_cores[:feature_workers], ("--detail", arguments.detail)
    with (
        confined_to(all_cores),
        gateway_alone(arguments, *words) as (server, env),
        ExitStack() as up,
    ):

        def start(*words, prefix=()):
            log = server.data.with_name("workers.log")
            up.enter_context(closing(Worker("worker", *words, log=log, env=env, prefix=prefix)))

        start("segmentation")
        start("learner")
        for core in cores:
            start("features", "--processes", 1, prefix=("taskset", "-c", str(core)))
        eventually(lambda: server.get("/workers")["total"] == 3 + len(cores))
        warm_up(arguments, server)
        collection, seconds = server.index(folder)
    return collection["indexed"] / seconds


def free_rate(arguments, claimed_seconds):
    """Images a second from an unscanned folder to the last commit, and the gateway's CPU time."""
    folder = inputs.crops(arguments, arguments.files)
    with gateway_alone(arguments) as (server, env), ExitStack() as up:
        for kind in ("segmentation", "features"):
            words = "-m", "benchmarks.free_workers", kind, str(claimed_seconds), str(FREE_PROCESSES)
            up.enter_context(running(sys.executable, *words, env=os.environ | env))
        eventually(lambda: server.get("/workers")["total"] == 2)
        began, idle = time.perf_counter(), sum(server.cpu_seconds().values())
        server.post("/collections", folder=str(folder), name="free")
        while server.get("/collections/free")["indexed"] < arguments.files:
            time.sleep(0.1)
        seconds, spent = time.perf_counter() - began, sum(server.cpu_seconds().values()) - idle
    return f"{arguments.files / seconds:,.0f}", f"{1000 * spent / arguments.files:.2f}"


def main():
    parser = inputs.parser_for(__doc__)
    parser.add_argument("--photos", type=int, default=1000, help="for the real workers; 0 for none")
    parser.add_argument("--files", type=int, default=20_000, help="for the free ones; 0 for none")
    parser.add_argument("--detail", default="standard")
    arguments = parser.parse_args()
    if arguments.photos:
        cores = sorted(os.sched_getaffinity(0))
        cases = (1, cores[:1]), (1, cores), (2, cores)
        rates = [real_rate(arguments, *case) for case in cases]
        rows = [
            (count, len(used), f"{rate:.1f}", f"{rates[-1] / rate:.2f}")
            for (count, used), rate in zip(cases, rates, strict=True)
        ]
        header = "Feature workers", "Cores for all services", "Images a second", "Two against this"
        print_table(header, rows)
    if arguments.files:
        batches = {"128 images": 1e-6, "50 images, as a large fleet of real workers gets": 0.014}
        rows = [(name, *free_rate(arguments, claimed)) for name, claimed in batches.items()]
        header = "Batches for workers that cost nothing", "Images a second", "Gateway CPU ms each"
        print_table(header, rows)


if __name__ == "__main__":
    main()
