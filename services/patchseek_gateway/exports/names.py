"""Users' names as file names that any system takes as they are meant."""

from __future__ import annotations

import re
import unicodedata
from pathlib import PurePosixPath

from patchseek_gateway.catalogue.paths import folded

# Control characters, what Windows forbids, and the marks that reverse the direction of text.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f<>:"/\\|?*\u202a-\u202e\u2066-\u2069]')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
LONGEST_STEM_BYTES = 200


def safe_name(name: str) -> str:
    """One part of a path."""
    name = _UNSAFE.sub("_", unicodedata.normalize("NFC", name)).strip(" ").rstrip(". ") or "_"
    if _DEVICE.match(name):
        name = "_" + name
    if len(name.encode()) <= LONGEST_STEM_BYTES:
        return name
    suffix = PurePosixPath(name).suffix[:8]
    return name.encode()[:LONGEST_STEM_BYTES].decode(errors="ignore") + suffix


class Stems:
    """Hands out paths without a suffix, no two of which are one file on any file system."""

    def __init__(self) -> None:
        self._next_number: dict[str, int] = {}

    def unique(self, path: str) -> str:
        safe = PurePosixPath(*map(safe_name, path.split("/")))
        stem = wanted = str(safe.parent / safe_name(safe.stem))
        while folded(stem) in self._next_number:
            stem = f"{wanted}~{self._next_number[folded(wanted)]}"
            self._next_number[folded(wanted)] += 1
        self._next_number[folded(stem)] = 2
        return stem
