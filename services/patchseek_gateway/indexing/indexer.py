"""Works through the ledger, with few batches in flight.

Nothing here is durable but the commit of a batch, so after any stop the queued entries are simply
sent again. A batch that kills its worker is retried one image at a time.
"""

from __future__ import annotations

import logging
import math
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from sqlalchemy import Connection, Row, bindparam, select, true, update

from patchseek.messages import Stage
from patchseek_gateway import metrics
from patchseek_gateway.background import OUTAGES, Chore, explain
from patchseek_gateway.bus import Bus, JobKilled, JobLost
from patchseek_gateway.catalogue.database import Database, among
from patchseek_gateway.catalogue.tables import entries, images, indexes, shards
from patchseek_gateway.indexing.pipeline import Batch, Item, Pipeline, record_facts
from patchseek_gateway.originals import Originals
from patchseek_gateway.plugins import generator_of
from patchseek_gateway.scanning.edits import settle_edits
from patchseek_gateway.scanning.scanner import Scanner

log = logging.getLogger("patchseek.indexer")
# A batch should take about this long: an upload or a box may have to wait for one.
BATCH_SECONDS, LARGEST_BATCH = 0.7, 128
# Among many workers one is soon free even if batches are longer, and those cost the gateway less.
WORKERS_PER_STRETCH, LONGEST_STRETCH = 4, 6
# Workers also die for reasons of their own, so one death convicts no image.
DEATHS_TO_QUARANTINE = 3
RETRY_SECONDS, RATE_SECONDS = 2, 30
STAGES: tuple[Stage, ...] = ("segment", "describe")

# Built once, since that takes longer than to run them, and every batch does.
_INDEXES = select(indexes)
_INDEX = _INDEXES.where(indexes.c.key == bindparam("which"))
_GROW = update(indexes).where(indexes.c.key == bindparam("which"))
_IMAGES = select(images).where(among(images.c.key, "keys"))
_OF_INDEX = entries.c["index"] == bindparam("of")
_QUEUED = select(entries.c.image).where(
    _OF_INDEX, entries.c.state == "queued", entries.c.present == true()
)
_ANY_QUEUED = _QUEUED.limit(1)
_UNCLAIMED = (
    _QUEUED.where(~among(entries.c.image, "taken"))
    .order_by(entries.c.image)
    .limit(bindparam("most"))
)
_SETTLE = update(entries).where(_OF_INDEX, entries.c.image == bindparam("which"))


@dataclass
class Work:
    """What is known of one index's progress in this run alone."""

    claimed: set[int] = field(default_factory=set)
    suspects: Counter[int] = field(default_factory=Counter)
    changed_on_disk: dict[int, float] = field(default_factory=dict)
    batch_size: int = 2
    workers: int = 1
    paused_until: float = 0
    trouble: str | None = None
    is_unstaffed: bool = False
    commits: deque[tuple[float, int]] = field(default_factory=lambda: deque(maxlen=4096))

    def rate(self) -> float:
        """Images a second, lately."""
        now = time.monotonic()
        recent = [commit for commit in list(self.commits) if commit[0] > now - RATE_SECONDS]
        return sum(count for _, count in recent[1:]) / (now - recent[0][0]) if recent else 0.0


class Indexer:
    def __init__(
        self,
        database: Database,
        bus: Bus,
        pipeline: Pipeline,
        originals: Originals,
        scanners: Mapping[int, Scanner],
        on_commit: Callable[[], None],
    ) -> None:
        self._database, self._bus, self._pipeline = database, bus, pipeline
        self._originals, self._scanners, self._on_commit = originals, scanners, on_commit
        self._lock = threading.Lock()
        self._in_flight = 0
        self.work: defaultdict[int, Work] = defaultdict(Work)
        # The index that the user asked for last goes first.
        self.favourite: int | None = None
        self.chore = Chore("indexing", self._dispatch, 0.5)

    def _dispatch(self) -> None:
        with self._database.reading() as connection:
            listed = connection.execute(_INDEXES).all()
        for index in sorted(listed, key=lambda index: index.key != self.favourite):
            scanner = self._scanners.get(index.collection)
            if scanner and not scanner.offline and self._is_due(index):
                self._fill(index, self.work[index.key])

    def _is_due(self, index: Row) -> bool:
        with self._database.reading() as connection:
            if has_queued(connection, index.key):
                return time.monotonic() >= self.work[index.key].paused_until
        self.work[index.key].trouble = None
        return False

    def _fill(self, index: Row, work: Work) -> None:
        generator = generator_of(index)
        slots = {stage: self._bus.slots(stage, generator, max_age=0.25) for stage in STAGES}
        if absent := [stage for stage in STAGES if not slots[stage]]:
            work.trouble, work.is_unstaffed = self._bus.absence(absent[0], generator), True
            return
        if work.is_unstaffed:
            work.trouble, work.is_unstaffed = None, False
        work.workers = slots["describe"]
        while self._in_flight <= sum(slots.values()) and (keys := self._claim(index, work)):
            threading.Thread(target=self._run, args=(index, work, keys), daemon=True).start()

    def _claim(self, index: Row, work: Work) -> list[int]:
        now = time.monotonic()
        with self._lock, self._database.reading() as connection:
            work.changed_on_disk = {k: t for k, t in work.changed_on_disk.items() if t > now}
            taken = [*work.claimed, *work.changed_on_disk]
            # The last images are shared out, so that the workers finish together.
            shares = min(work.workers, WORKERS_PER_STRETCH)
            ahead = {"of": index.key, "taken": taken, "most": shares * work.batch_size}
            keys = list(connection.scalars(_UNCLAIMED, ahead).all())
            keys = keys[: math.ceil(len(keys) / shares)]
            keys = [key for key in keys if key in work.suspects][:1] or keys
            work.claimed.update(keys)
            self._in_flight += bool(keys)
        return keys

    def _run(self, index: Row, work: Work, keys: list[int]) -> None:
        try:
            self._process(index, work, keys)
            work.trouble = None
        except JobLost:
            pass
        except Exception as error:
            if work.trouble != explain(error):
                log.warning("waiting: %s", explain(error), exc_info=not isinstance(error, OUTAGES))
            work.trouble, work.paused_until = explain(error), time.monotonic() + RETRY_SECONDS
        finally:
            with self._lock:
                work.claimed.difference_update(keys)
                self._in_flight -= 1
            self.chore.wake()

    def _process(self, index: Row, work: Work, keys: list[int]) -> None:
        with self._database.reading() as connection:
            rows = connection.execute(_IMAGES, {"keys": keys}).all()
            originals = self._originals.find(connection, rows, index.collection)
        items = [Item(row, originals[row.key]) for row in rows if row.key in originals]
        done: set[int] = set()
        if items:
            with self._pipeline.job() as job:
                try:
                    batch = self._pipeline.run(job, generator_of(index), items, urgent=False)
                except JobKilled as death:
                    verdict = self._judge(work, items, death)
                    if verdict is None:
                        return
                    batch = Batch("", errors={0: verdict})
                self._commit(index, items, batch)
            done = {items[position].image.key for position in (*batch.stored, *batch.errors)}
            self._note_progress(work, len(done), batch.seconds)
        if changed := set(keys) - done:
            with self._lock:
                work.changed_on_disk |= dict.fromkeys(changed, time.monotonic() + RETRY_SECONDS)
            self._scanners[index.collection].suggest()
            if not items:
                work.paused_until = time.monotonic() + 0.2

    def _judge(self, work: Work, items: list[Item], death: JobKilled) -> str | None:
        """A reason to quarantine, once a lone image has killed enough workers."""
        log.warning("%s (%d images, first %r)", death, len(items), items[0].image.id)
        deaths = 0 if len(items) > 1 else DEATHS_TO_QUARANTINE if death.timed_out else 1
        with self._lock:
            work.suspects.update({item.image.key: deaths for item in items})
            if len(items) == 1 and work.suspects[items[0].image.key] >= DEATHS_TO_QUARANTINE:
                del work.suspects[items[0].image.key]
                return f"quarantined: {death}"
        return None

    def _commit(self, index: Row, items: list[Item], batch: Batch) -> None:
        keys = [item.image.key for item in items]
        with self._database.writing(appends_rows=True) as connection:
            record_facts(connection, items, batch)
            store_batch(connection, index.key, keys, batch)
            if not self._scanners[index.collection].is_changing:
                settle_edits(connection, index.collection, keys)
        self._on_commit()

    def _note_progress(self, work: Work, count: int, seconds: float) -> None:
        work.commits.append((time.monotonic(), count))
        metrics.IMAGES_INDEXED.inc(count)
        if count and seconds:
            stretch = min(max(1, work.workers / WORKERS_PER_STRETCH), LONGEST_STRETCH)
            fitting = round(stretch * BATCH_SECONDS * count / seconds)
            work.batch_size = max(1, min(fitting, 2 * work.batch_size, LARGEST_BATCH))


def has_queued(connection: Connection, index: int) -> bool:
    return connection.scalar(_ANY_QUEUED, {"of": index}) is not None


def store_batch(connection: Connection, index_key: int, keys: list[int], batch: Batch) -> None:
    index = connection.execute(_INDEX, {"which": index_key}).first()
    if index is None:  # It was dropped meanwhile.
        return
    stored, errors = batch.stored, batch.errors
    if stored and index.shape not in (None, batch.shape):
        reason = f"generator '{index.generator}' gave {batch.shape}, but earlier {index.shape}"
        stored, errors = [], errors | dict.fromkeys(stored, reason)
    outcomes = [
        {"which": keys[position], "state": "stored", "row": row, "reason": None}
        for row, position in enumerate(stored, index.rows)
    ] + [
        {"which": keys[position], "state": "failed", "row": None, "reason": reason}
        for position, reason in errors.items()
    ]
    if outcomes:
        connection.execute(_SETTLE, [outcome | {"of": index_key} for outcome in outcomes])
    if stored:
        shard = {"index": index_key, "first_row": index.rows, "rows": len(stored)}
        connection.execute(shards.insert(), shard | {"blob": batch.shard})
        grown = {"rows": index.rows + len(stored), "shape": batch.shape}
        connection.execute(_GROW, grown | {"which": index_key})
