"""Maps files into memory, and keeps a large index's raw bags from staying there."""

from __future__ import annotations

import mmap
import os
import resource
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from weakref import WeakSet, WeakValueDictionary

# Up to this much may stay resident, since mapping a page again takes a moment.
RESIDENT_BYTES = 1_500_000_000
EVICTION_SECONDS = 0.25
OPEN_FILES = 60_000

_lock = threading.Lock()
# By device and inode. A new version of an index finds most of its pages mapped already.
_mapped: WeakValueDictionary[tuple[int, int], mmap.mmap] = WeakValueDictionary()
_spare: WeakSet[mmap.mmap] = WeakSet()


def map_file(path: Path, sparingly: bool = False) -> mmap.mmap:
    """A read-only map of a file that never changes.

    `sparingly` is for files that are read once or here and there. If those add up to much, their
    pages go back to the page cache, where the system can drop them, soon after each use.
    """
    _allow_open_files()
    with path.open("rb") as file, _lock:
        status = os.fstat(file.fileno())
        memory = _mapped.get((status.st_dev, status.st_ino))
        if memory is None or len(memory) != status.st_size:
            memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            _mapped[status.st_dev, status.st_ino] = memory
        if sparingly:
            _spare.add(memory)
            if sum(map(len, _spare)) > RESIDENT_BYTES:
                _start_evicting()
    return memory


@cache
def _allow_open_files() -> None:
    """Each map holds its file open, and shards pile up while no learner is there to merge them."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        with suppress(ValueError, OSError):  # macOS has a lower limit than it reports.
            wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, OPEN_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@cache
def _start_evicting() -> None:
    def run() -> None:
        while True:
            time.sleep(EVICTION_SECONDS)
            evict_spare_pages()

    threading.Thread(target=run, name="evicting", daemon=True).start()


def evict_spare_pages() -> None:
    with _lock:
        maps = list(_spare)
    if sum(map(len, maps)) > RESIDENT_BYTES:
        for memory in maps:
            memory.madvise(mmap.MADV_DONTNEED)
