"""Serves a folder until the user stops it."""

from __future__ import annotations

import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click
import httpx

from patchseek.logs import configure_logging
from patchseek.settings import Settings
from patchseek_cli.hosting.data_folder import Address
from patchseek_cli.hosting.reporting import Reporter
from patchseek_cli.hosting.stack import running_stack


def serve(settings: Settings, folder: Path | None, open_browser: bool) -> None:
    configure_logging("serve", settings.log_level)
    with suppress(KeyboardInterrupt), running_stack(settings, folder) as stack:
        reporter, announced = Reporter(), False
        token = stack.address.token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        with httpx.Client(base_url=stack.address.url, headers=headers, trust_env=False) as http:
            while True:
                stack.supervisor.tend(0.5 if announced else 0.2)
                collections = _collections(http)
                if collections is not None and not announced:
                    announced = True
                    announce(stack.address, open_browser)
                if collections:
                    reporter.show(collections[0])


def _collections(http: httpx.Client) -> list[dict[str, Any]] | None:
    with suppress(httpx.HTTPError):
        reply = http.get("/api/v1/collections", params={"limit": 1}, timeout=1)
        return reply.raise_for_status().json()["items"]
    return None


def announce(address: Address, open_browser: bool) -> None:
    # A fragment never leaves the browser, so the token stays out of any proxy's log.
    url = address.url + (f"/#token={quote(address.token)}" if address.token else "/")
    click.echo(f"Patchseek is at {url}", err=True)
    if open_browser and sys.stdin.isatty() and sys.stdout.isatty():
        quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.Popen([sys.executable, "-m", "webbrowser", url], start_new_session=True, **quiet)
