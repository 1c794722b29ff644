"""Taking a data folder, a port and a token for one gateway."""

from __future__ import annotations

import errno
import fcntl
import json
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from ipaddress import ip_address
from pathlib import Path

from patchseek.errors import PatchseekError
from patchseek.settings import Settings

LOCK_FILE, ADDRESS_FILE, TOKEN_FILE = "lock", "server.json", "token"
# The children of a killed `serve` hold its lock for a moment longer.
LOCK_PATIENCE_SECONDS = 1


class FolderInUseError(PatchseekError):
    pass


@dataclass(frozen=True)
class Address:
    url: str
    token: str | None


@contextmanager
def owning(data: Path, patience: float = LOCK_PATIENCE_SECONDS) -> Iterator[None]:
    """Create the folder, private to its owner, and keep every other gateway out of it."""
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A folder that holds other things keeps its mode, and the umask protects our files in it.
        if data.stat().st_uid == os.geteuid() and not any(data.iterdir()):
            data.chmod(0o700)
        lock = open(data / LOCK_FILE, "a", opener=partial(os.open, mode=0o600))  # noqa: SIM115
    except OSError as error:
        raise PatchseekError(f"cannot use {data} as the data folder: {error.strerror}") from None
    with lock:
        give_up = time.monotonic() + patience
        while not _try_lock(lock.fileno()):
            if time.monotonic() >= give_up:
                raise FolderInUseError(
                    f"another Patchseek is already using the data folder {data}: "
                    "stop it, or choose another with --data"
                )
            time.sleep(0.05)
        (data / ADDRESS_FILE).unlink(missing_ok=True)
        umask = os.umask(0o077)
        try:
            yield
        finally:
            os.umask(umask)
            (data / ADDRESS_FILE).unlink(missing_ok=True)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def running_server(data: Path) -> Address | None:
    """The gateway that owns this data folder now, if any."""
    try:
        with (data / LOCK_FILE).open() as lock:
            if _try_lock(lock.fileno()):
                return None
        return Address(**json.loads((data / ADDRESS_FILE).read_text()))
    except (OSError, ValueError):
        return None


def bind(settings: Settings) -> tuple[socket.socket, Address]:
    """The gateway's socket, which outlives its restarts. Off loopback, `settings` gains a token."""
    host, port = settings.host, settings.port
    try:
        family, kind, _, _, where = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(where)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PatchseekError(
                f"port {port} is already in use: choose another with --port"
            ) from None
        raise PatchseekError(f"cannot listen on {host} port {port}: {error.strerror}") from None
    bound, port = ip_address(listener.getsockname()[0]), listener.getsockname()[1]
    if settings.token is None and not bound.is_loopback:
        settings.token = _kept_token(settings.data)
    if bound.is_unspecified:
        bound = ip_address("::1" if bound.version == 6 else "127.0.0.1")
    name = f"[{bound}]" if bound.version == 6 else bound
    address = Address(f"http://{name}:{port}", settings.token)
    _write_private(settings.data / ADDRESS_FILE, json.dumps(asdict(address)))
    return listener, address


def _kept_token(data: Path) -> str:
    file = data / TOKEN_FILE
    if not (file.exists() and file.read_text().strip()):
        _write_private(file, secrets.token_urlsafe(24))
    return file.read_text().strip()


def _write_private(file: Path, text: str) -> None:
    try:
        file.touch(mode=0o600)
        file.write_text(text)
    except OSError as error:
        raise PatchseekError(f"cannot write {file}: {error.strerror}") from None
