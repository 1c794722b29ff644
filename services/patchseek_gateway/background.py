"""A thread that does one chore again and again."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable

from sqlalchemy.exc import OperationalError

from patchseek.errors import PatchseekError

log = logging.getLogger("patchseek.gateway")
# What an outage raises: a full disk, a missing worker, a store out of reach.
OUTAGES = (PatchseekError, OSError, OperationalError)


def explain(error: Exception) -> str:
    return f"the catalogue: {error.orig}" if isinstance(error, OperationalError) else str(error)


class Chore:
    """Runs `step` on every `wake`, and at least every `seconds`. No error ends it."""

    def __init__(self, name: str, step: Callable[[], None], seconds: float) -> None:
        self._step, self._seconds = step, seconds
        self._due = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self.trouble: str | None = None

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._due.set()

    def _run(self) -> None:
        while True:
            self._due.clear()
            try:
                self._step()
                self.trouble = None
            except Exception as error:
                if explain(error) != self.trouble:
                    self.trouble = explain(error)
                    unexpected = not isinstance(error, OUTAGES)
                    log.warning("%s: %s", self._thread.name, self.trouble, exc_info=unexpected)
            self._due.wait(self._seconds)
