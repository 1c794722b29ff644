"""Runs the gateway on a socket until the process is told to stop."""

from __future__ import annotations

import gc
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

from waitress import create_server

from patchseek.registry import Registry
from patchseek.settings import Settings
from patchseek_gateway.app import create_app
from patchseek_gateway.gateway import Gateway
from patchseek_gateway.limits import MAX_UPLOAD_BYTES
from patchseek_gateway.refusals import Unavailable

THREADS = 16
WORKER_START_SECONDS = 20


def run_gateway(
    settings: Settings,
    registry: Registry,
    listener: socket.socket,
    folder: Path | None,
    workers_are_starting: bool,
) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    # A round crosses several threads, and each crossing waits this long behind a busy scan.
    sys.setswitchinterval(0.001)
    gateway = Gateway(settings, registry)
    gateway.start(folder)
    app = create_app(gateway)
    gc.freeze()  # Or a round would now and then wait while every module is searched for garbage.
    if workers_are_starting:
        _await_workers(gateway)
    create_server(
        app,
        sockets=[listener],
        threads=THREADS,
        ident="patchseek",
        asyncore_use_poll=True,
        connection_limit=500,
        # Up to twice the limit gets the API's own error. Waitress refuses more on the header alone.
        max_request_body_size=2 * MAX_UPLOAD_BYTES,
    ).run()


def _await_workers(gateway: Gateway) -> None:
    give_up = time.monotonic() + WORKER_START_SECONDS
    while time.monotonic() < give_up:
        with suppress(Unavailable):
            if not gateway.bus.missing_workers(max_age=0):
                gateway.wake()
                return
        time.sleep(0.03)
