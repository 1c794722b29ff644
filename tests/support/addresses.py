"""Chromium drops its requests when the machine gains or loses an address, so tests take turns."""

import fcntl
import tempfile
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def addresses(changing):
    """Any number may rely on the addresses, or one may change them."""
    with Path(tempfile.gettempdir(), "patchseek-test-addresses.lock").open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX if changing else fcntl.LOCK_SH)
        yield
