"""Serves a folder until the user stops it."""

from __future__ import annotations

import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from patchseek.client import Client
from patchseek.errors import PatchseekError
from patchseek.logs import configure_logging
from patchseek.settings import Settings
from patchseek_cli.hosting.data_folder import Address
from patchseek_cli.hosting.reporting import Reporter
from patchseek_cli.hosting.stack import running_stack


def serve(settings: Settings, folder: Path | None, open_browser: bool) -> None:
    configure_logging("serve", settings.log_level)
    with suppress(KeyboardInterrupt), running_stack(settings, folder) as stack:
        reporter, announced = Reporter(), False
        with Client(stack.address.url, stack.address.token, timeout=1) as client:
            while True:
                stack.supervisor.tend(0.5 if announced else 0.2)
                try:
                    statuses = client.statuses(limit=1)
                except PatchseekError:  # The gateway is starting, or busy.
                    continue
                if not announced:
                    announced = True
                    announce(stack.address, open_browser)
                for status in statuses:
                    reporter.show(status.model_dump())


def announce(address: Address, open_browser: bool) -> None:
    # A fragment never leaves the browser, so the token stays out of any proxy's log.
    url = address.url + (f"/#token={quote(address.token)}" if address.token else "/")
    click.echo(f"Patchseek is at {url}", err=True)
    if open_browser and sys.stdin.isatty() and sys.stdout.isatty():
        quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.Popen([sys.executable, "-m", "webbrowser", url], start_new_session=True, **quiet)
