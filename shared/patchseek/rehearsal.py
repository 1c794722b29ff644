"""Tries a plugin's import in a child process first, where a hang or a crash harms nothing."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Callable

from patchseek.errors import PluginError
from patchseek.settings import Settings

# Not 0, which a plugin that ends the process is likely to use.
CAME_BACK = 86


def rehearse(load: Callable[[], object]) -> None:
    """Raises PluginError unless `load` returns or raises in time."""
    seconds = Settings().import_timeout
    child = os.fork()
    if child == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_REAL, seconds)
            nowhere = os.open(os.devnull, os.O_RDWR)
            for stream in range(3):
                os.dup2(nowhere, stream)
            sys.stdout = sys.stderr = os.fdopen(nowhere, "w")
            load()
        finally:
            os._exit(CAME_BACK)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGALRM:
        raise PluginError(
            f"its import took over {seconds:g} s: move slow work into the methods that need it, "
            "or raise PATCHSEEK_IMPORT_TIMEOUT"
        )
    if status != CAME_BACK:
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        raise PluginError(f"its import ended the process ({how})")
