"""Scans one collection: at the start, when its folder changes, and now and then."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import false, func, select

from patchseek.settings import Settings
from patchseek_gateway.background import Chore
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.ledger import FoundFile, forget_files, record_files
from patchseek_gateway.catalogue.paths import shown
from patchseek_gateway.catalogue.tables import files
from patchseek_gateway.originals import is_within
from patchseek_gateway.scanning.edits import settle_edits
from patchseek_gateway.scanning.walking import Walk, examine

CHUNK, CHUNK_SECONDS = 500, 0.5
UNWATCHED_SECONDS = 3


class Scanner:
    """`busy`: the catalogue may lag behind the folder. `unread`: files seen and not yet hashed."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        roots: list[bytes],
        collection: int,
        folder: bytes,
        on_change: Callable[[], None],
    ) -> None:
        self.folder = folder
        self.unread = 0
        self.offline: str | None = None
        self._database, self._collection, self._on_change = database, collection, on_change
        self._roots, self._period = roots, settings.rescan_seconds
        own = (settings.data, settings.cache, settings.store_url or settings.data)
        self._avoid = [os.path.realpath(os.fsencode(folder)) for folder in own]
        self._asked, self._done, self.is_changing = 1, 0, False
        self._due = self._rested = 0.0
        self._watcher: threading.Thread | None = None
        self.chore = Chore("scanning", self._step, 1)

    @property
    def busy(self) -> bool:
        return self._done < self._asked or self.is_changing

    def request(self) -> None:
        """Scan now. The collection is not ready until that is over."""
        self._asked += 1
        self.chore.wake()

    def suggest(self) -> None:
        """Scan soon, since something may have changed."""
        self._due = 0.0
        self.chore.wake()

    def point_at(self, folder: bytes) -> None:
        if folder != self.folder:
            self.folder, self._watcher = folder, None
            self.request()

    def _step(self) -> None:
        asked, began = self._asked, time.monotonic()
        if not self.busy and began < max(self._due, self._rested):
            return
        self._due = began + self._period
        self._watch()
        self._scan()
        if self.offline:
            self._watcher = None
        # Without a watcher, only another scan can show what has changed.
        if self._watcher is None:
            self._scan_again_soon()
        self._done, self.is_changing = asked, False
        self._on_change()

    def _scan(self) -> None:
        began = time.monotonic()
        changed, gone = self._compare()
        # A busy folder must not keep the gateway listing it all the time.
        self._rested = time.monotonic() + 4 * (time.monotonic() - began)
        if not (changed or gone or self._done == 0 or self.is_changing):
            return
        self.is_changing, self.unread = True, len(changed)
        chunk: list[FoundFile] = []
        flushed = time.monotonic()
        for left, item in zip(range(len(changed) - 1, -1, -1), changed, strict=True):
            chunk.append(item if isinstance(item, FoundFile) else examine(self.folder, *item))
            if not left or len(chunk) >= CHUNK or time.monotonic() - flushed > CHUNK_SECONDS:
                with self._database.writing(changes_images=True) as connection:
                    record_files(connection, self._collection, chunk)
                chunk, flushed, self.unread = [], time.monotonic(), left
                self._on_change()
        # Removals come last, so that a moved image never leaves the results.
        with self._database.writing(changes_images=True) as connection:
            forget_files(connection, self._collection, gone)
            settle_edits(connection, self._collection, None)
            self.is_changing = False

    def _compare(self) -> tuple[list[tuple[bytes, str] | FoundFile], list[int]]:
        """The files that are new or changed, and the keys of those that are gone."""
        mine = (files.c.collection == self._collection) & (files.c.uploaded == false())
        # A file has a stamp, or else the reason why it has none. This may hold millions.
        listed = select(files.c.path, func.coalesce(files.c.stamp, files.c.reason)).where(mine)
        with self._database.reading() as connection:
            known: dict[bytes, str] = {}
            for rows in connection.execute(listed).partitions(CHUNK):
                known.update(map(tuple, rows))
        walk, had = Walk(self.folder, self._roots, self._avoid), len(known)
        changed: list[tuple[bytes, str] | FoundFile] = []
        try:
            for item in walk:
                path, state = (item.path, item.reason) if isinstance(item, FoundFile) else item
                if known.pop(path, None) != state:
                    changed.append(item)
                    self.unread = len(changed) if self._done == 0 else 0
        except OSError as error:
            self.offline = f"{shown(self.folder)} cannot be read: {error.strerror}"
            return [], []
        # An unplugged drive leaves its mount point behind, empty.
        if had and len(known) == had and not changed:
            self.offline = f"{shown(self.folder)} is empty: is its drive plugged in?"
            return [], []
        self.offline = None
        unlisted = tuple(walk.unlisted)
        paths, gone = [path for path in known if not path.startswith(unlisted)], list[int]()
        with self._database.reading() as connection:
            for start in range(0, len(paths), CHUNK):
                some = files.c.path.in_(paths[start : start + CHUNK])
                gone += connection.scalars(select(files.c.key).where(mine, some))
        return changed, gone

    def _scan_again_soon(self) -> None:
        self._due = min(self._due, time.monotonic() + UNWATCHED_SECONDS)

    def _watch(self) -> None:
        if self._watcher is None and not self.offline:
            self._watcher = threading.Thread(target=self._follow_changes, daemon=True)
            self._watcher.start()

    def _follow_changes(self) -> None:
        from watchfiles import watch

        with suppress(OSError, RuntimeError):
            for changes in watch(
                os.fsdecode(self.folder),
                watch_filter=None,
                step=200,
                ignore_permission_denied=True,
            ):
                if threading.current_thread() is not self._watcher:
                    return
                if any(not is_within(os.fsencode(path), self._avoid) for _, path in changes):
                    self.suggest()
        if threading.current_thread() is self._watcher:
            self._watcher = None
            self._scan_again_soon()
