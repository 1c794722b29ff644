"""Indexing progress in the terminal."""

from __future__ import annotations

import sys
import time
from typing import Any

from tqdm import tqdm

LINE_SECONDS = 10
tqdm.monitor_interval = 0  # Its thread would be in the way of the supervisor's forks.


class Reporter:
    """Feed it a collection as the API describes it. A terminal gets a bar, and a log gets lines."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None
        self._last_line = time.monotonic()
        self._summary = self._notice = ""

    def show(self, collection: dict[str, Any]) -> None:
        if (notice := collection["notice"] or "") != self._notice:
            self._notice = notice
            if notice:
                tqdm.write(f"Waiting: {printable(notice)}", sys.stderr)
        if collection["state"] == "ready":
            self._finish(collection)
        elif collection["waiting"] or self._bar is not None:
            self._advance(collection)

    def _advance(self, collection: dict[str, Any]) -> None:
        found, left = collection["found"], collection["seconds_left"]
        done = found - collection["waiting"]
        pace = f"{collection['rate']} images/s, {tqdm.format_interval(left) if left else '?'} left"
        if sys.stderr.isatty():
            if self._bar is None:
                layout = "Indexing {percentage:3.0f}%|{bar}| {n:,}/{total:,}{postfix}"
                self._bar = tqdm(total=found, bar_format=layout, leave=False, dynamic_ncols=True)
            self._bar.total, self._bar.n = found, done
            self._bar.set_postfix_str(pace)
        elif time.monotonic() - self._last_line > LINE_SECONDS:
            self._last_line = time.monotonic()
            print(f"Indexing: {done:,} of {found:,}, {pace}", file=sys.stderr, flush=True)

    def _finish(self, collection: dict[str, Any]) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
        counts = (f"{collection[state]:,} {state}" for state in ("indexed", "skipped", "failed"))
        if (summary := f"Ready: {', '.join(counts)}.") != self._summary:
            self._summary = summary
            print(summary, file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """A file name must not be able to send commands to a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
