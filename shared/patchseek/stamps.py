"""Telling whether a file has changed without reading it."""

from __future__ import annotations

import os
from pathlib import Path


def stamp_of(status: os.stat_result) -> str:
    """Changes whenever a file's content may have."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def is_intact(file: Path | bytes, stamp: str | None) -> bool:
    """Whether the file can be read and, if a stamp is given, still has it."""
    try:
        return stamp in (None, stamp_of(os.stat(file))) and os.access(file, os.R_OK)  # noqa: PTH116
    except OSError:
        return False
