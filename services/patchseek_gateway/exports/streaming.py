"""Zip files that are sent while they are written."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterable, Iterator
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

BLOCK_BYTES = 1024 * 1024
Member = tuple[str, Iterable[bytes]]


class _Outbox:
    """It cannot seek, so ZipFile writes each member's size after its content."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes) -> int:
        self._parts.append(data)
        return len(data)

    def flush(self) -> None:
        pass

    def take(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def write_zip(members: Iterable[Member]) -> Iterator[bytes]:
    """Uncompressed, since images and features hardly shrink. Only the names stay in memory."""
    outbox: Any = _Outbox()
    with ZipFile(outbox, "w") as archive:
        for name, blocks in members:
            info = ZipInfo(name, time.localtime()[:6])
            info.external_attr = 0o100644 << 16
            with archive.open(info, "w", force_zip64=True) as member:
                for block in blocks:
                    member.write(block)
                    yield outbox.take()
    yield outbox.take()


def spool() -> IO[bytes]:
    """A file for what must wait its turn. It moves from memory to disk as it grows."""
    return tempfile.SpooledTemporaryFile(BLOCK_BYTES)


def blocks_of(file: IO[bytes]) -> Iterator[bytes]:
    """All of an open file, which is then closed."""
    with file:
        file.seek(0)
        while block := file.read(BLOCK_BYTES):
            yield block
