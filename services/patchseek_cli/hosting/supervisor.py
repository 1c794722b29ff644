"""Runs services as child processes, restarts those that die, and leaves none behind.

Children are forked, so they share the modules that are already loaded. The supervisor itself
therefore starts no threads.
"""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from multiprocessing.util import get_temp_dir
from pathlib import Path
from typing import Self

import psutil
from celery.platforms import set_pdeathsig
from setproctitle import setproctitle

from patchseek.errors import PatchseekError
from patchseek.logs import configure_logging

log = logging.getLogger("patchseek.supervisor")
# A child that exits with this status has explained why, and a restart would not help.
EXIT_REFUSED = 78
SHORT_LIFE_SECONDS, STOP_SECONDS = 1, 3


class ChildRefusedError(PatchseekError):
    pass


@dataclass
class Service:
    """`graceful` services get SIGTERM and a moment to end. The others can be killed at any time."""

    name: str
    run: Callable[[], None]
    graceful: bool = False
    process: BaseProcess | None = None
    started: float = -SHORT_LIFE_SECONDS


class Supervisor:
    def __init__(self, log_level: str) -> None:
        self._log_level = log_level
        self._services: list[Service] = []

    def __enter__(self) -> Self:
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: sys.exit(0))
        return self

    def __exit__(self, *_: object) -> None:
        previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        # The last to start go first, so that none sees Redis vanish.
        for service in reversed(self._services):
            if service.process is not None:
                if service.graceful:
                    service.process.terminate()
                    service.process.join(STOP_SECONDS)
                _kill_with_children(service.process)
        signal.signal(signal.SIGINT, previous)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def start(self, service: Service) -> None:
        self._services.append(service)
        self._launch(service)

    def complete(self, service: Service) -> None:
        """Run a one-off step in a child, so that whatever it loads stays out of this process."""
        self.start(service)
        assert service.process is not None
        service.process.join()
        self._services.remove(service)
        if service.process.exitcode:
            raise ChildRefusedError(f"{service.name} failed")

    def tend(self, seconds: float) -> None:
        """Wait up to `seconds`, and restart whatever has died."""
        # The sentinel of a child that became another program, as Redis does, is always ready.
        sentinels = {s.process.sentinel for s in self._services if s.process}
        wait(sentinels - set(wait(sentinels, 0)), seconds)
        for service in self._services:
            if service.process is not None and not service.process.is_alive():
                status, service.process = service.process.exitcode, None
                if status == EXIT_REFUSED:
                    raise ChildRefusedError(f"the {service.name} cannot run")
                log.warning("the %s ended with status %s and is restarted", service.name, status)
            if service.process is None and time.monotonic() > service.started + SHORT_LIFE_SECONDS:
                self._launch(service)

    def _launch(self, service: Service) -> None:
        # Children inherit this folder, which goes when we exit. Each would leave its own behind.
        Path(get_temp_dir()).mkdir(mode=0o700, exist_ok=True)
        arguments = service, os.getpid(), self._log_level
        service.process = multiprocessing.get_context("fork").Process(target=_child, args=arguments)
        service.started = time.monotonic()
        service.process.start()


def _kill_with_children(process: BaseProcess) -> None:
    try:
        children = psutil.Process(process.pid).children(recursive=True)
    except psutil.NoSuchProcess:
        children = []
    process.kill()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()
    process.join()


def _child(service: Service, parent: int, log_level: str) -> None:
    set_pdeathsig("SIGKILL")
    if os.getppid() != parent:  # It died before the line above took effect.
        return
    # Ctrl-C and a closing terminal reach the whole group, and only the supervisor acts on them.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    setproctitle(f"patchseek {service.name}")
    configure_logging(service.name.replace(" ", "-"), log_level)
    try:
        service.run()
    except PatchseekError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(EXIT_REFUSED)
