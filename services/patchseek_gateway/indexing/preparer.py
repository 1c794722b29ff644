"""Keeps each index prepared for the learners in use. A new version is built beside the old."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection, Row, bindparam, select
from sqlalchemy.dialects.sqlite import insert

from patchseek.learner import Learner
from patchseek.messages import Done, Manifest, PluginSpec, PrepareRequest
from patchseek_gateway.background import OUTAGES, Chore, explain
from patchseek_gateway.bus import Bus, JobKilled
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.tables import indexes, preparations, shards
from patchseek_gateway.indexing.indexer import DEATHS_TO_QUARANTINE
from patchseek_gateway.indexing.pipeline import Pipeline
from patchseek_gateway.plugins import spec_of
from patchseek_gateway.refusals import Conflict, PluginFailed, Refusal, Unavailable

log = logging.getLogger("patchseek.preparer")
# A small index, or one that has grown by this factor, is prepared afresh and not extended.
ALWAYS_AFRESH_ROWS, AFRESH_GROWTH = 5000, 1.25
# While images pour in, preparing takes this share of one process's time, unless the index triples.
BUSY_SHARE, SHORTEST_REST_SECONDS = 0.05, 5
IN_USE_SECONDS, RETRY_SECONDS = 3600, 1

_INDEX = select(indexes).where(indexes.c.key == bindparam("index"))
_SHARDS = (
    select(shards.c.blob)
    .where(shards.c["index"] == bindparam("index"), shards.c.first_row < bindparam("rows"))
    .order_by(shards.c.first_row)
)
_PREPARATION = select(preparations).where(
    preparations.c["index"] == bindparam("index"), preparations.c.learner == bindparam("learner")
)


@dataclass
class Demand:
    """One learner's need of one index. `failure` holds until the index grows."""

    learner: PluginSpec
    used: float
    running: bool = False
    rested: float = 0
    retry: float = 0
    deaths: int = 0
    failure: tuple[int, Refusal] | None = None
    outage: str | None = None


def needs_preparing(learner: Learner) -> bool:
    return type(learner).prepare is not Learner.prepare


def read_manifest(
    connection: Connection, index: Row, learner: PluginSpec, rows: int, prepared: str | None
) -> Manifest:
    return Manifest(
        index=index.key,
        metric=index.metric,
        shards=list(connection.scalars(_SHARDS, {"index": index.key, "rows": rows})),
        rows=rows,
        learner=learner,
        prepared=prepared,
    )


def _preparation(connection: Connection, index: int, learner: PluginSpec) -> Row | None:
    mine = {"index": index, "learner": learner.fingerprint}
    return connection.execute(_PREPARATION, mine).first()


class Preparer:
    def __init__(
        self,
        database: Database,
        bus: Bus,
        pipeline: Pipeline,
        default: Learner,
        is_filling: Callable[[Connection, Row], bool],
        seconds: float,
    ) -> None:
        self._database, self._bus, self._pipeline = database, bus, pipeline
        self._default = spec_of(default) if needs_preparing(default) else None
        self._is_filling, self._seconds = is_filling, seconds
        self._demands: dict[tuple[int, str], Demand] = {}
        self._finished = threading.Condition()
        self.chore = Chore("preparing", self._step, 1)

    def covers(self, connection: Connection, index: Row) -> bool:
        """Whether the default learner has done all that it can for this index."""
        if self._default is None or not index.rows:
            return True
        demand = self._demand(index.key, self._default)
        preparation = _preparation(connection, index.key, self._default)
        has_failed = demand.failure is not None and demand.failure[0] == index.rows
        return has_failed or (preparation is not None and preparation.rows == index.rows)

    def trouble(self, index: int) -> str | None:
        if self._default is None:
            return None
        demand = self._demand(index, self._default)
        return str(demand.failure[1]) if demand.failure else demand.outage

    def in_use(self) -> set[str]:
        learners = [demand.learner for demand in list(self._demands.values())]
        return {learner.fingerprint for learner in filter(None, [self._default, *learners])}

    def manifest(self, index_key: int, learner: Learner) -> Manifest:
        """The newest version for this learner. It waits if none is there, or a last one is due."""
        spec, began = spec_of(learner), time.monotonic()
        while True:
            with self._database.reading() as connection:
                index = connection.execute(_INDEX, {"index": index_key}).first()
                if index is None:
                    raise Conflict("the index has been dropped")
                if not (index.rows and needs_preparing(learner)):
                    return read_manifest(connection, index, spec, index.rows, None)
                demand = self._demand(index_key, spec)
                have = _preparation(connection, index_key, spec)
                is_late = time.monotonic() - began > self._seconds
                if have and (
                    have.rows == index.rows
                    # Until the default learner catches up, the collection says "indexing".
                    or (spec == self._default and not demand.failure)
                    or self._is_filling(connection, index)
                    or is_late
                ):
                    return read_manifest(connection, index, spec, have.rows, have.blob)
            if demand.failure and demand.failure[0] == index.rows:
                raise demand.failure[1]
            if is_late:
                raise Unavailable(f"{learner} is still preparing this collection: try again soon")
            self._bus.await_worker("prepare", spec)
            self.chore.wake()
            with self._finished:
                self._finished.wait(0.5)

    def _demand(self, index: int, learner: PluginSpec) -> Demand:
        now = time.monotonic()
        demand = self._demands.setdefault((index, learner.fingerprint), Demand(learner, now))
        demand.used = now
        return demand

    def _step(self) -> None:
        with self._database.reading() as connection:
            listed = {index.key: index for index in connection.execute(select(indexes))}
            if self._default:
                for key in listed:
                    self._demand(key, self._default)
            for (key, fingerprint), demand in list(self._demands.items()):
                if key not in listed or time.monotonic() - demand.used > IN_USE_SECONDS:
                    del self._demands[key, fingerprint]
                elif self._is_due(connection, listed[key], demand):
                    demand.running = True
                    threading.Thread(target=self._run, args=(key, demand), daemon=True).start()

    def _is_due(self, connection: Connection, index: Row, demand: Demand) -> bool:
        now = time.monotonic()
        if demand.running or now < demand.retry or not index.rows:
            return False
        have = _preparation(connection, index.key, demand.learner)
        has_tripled = have is not None and not demand.failure and index.rows >= 3 * have.rows
        if now < demand.rested and not has_tripled and self._is_filling(connection, index):
            return False
        tried = [have.rows if have else 0, demand.failure[0] if demand.failure else 0]
        return index.rows not in tried

    def _run(self, key: int, demand: Demand) -> None:
        began, rows = time.monotonic(), 0
        try:
            with self._database.reading() as connection:
                index = connection.execute(_INDEX, {"index": key}).one()
                rows, have = index.rows, _preparation(connection, key, demand.learner)
                if have and not ALWAYS_AFRESH_ROWS < rows < AFRESH_GROWTH * have.full_rows:
                    have = None
                previous = have.blob if have else None
                manifest = read_manifest(connection, index, demand.learner, rows, previous)
            self._prepare(manifest, have.full_rows if have else rows)
            demand.failure, demand.outage, demand.deaths = None, None, 0
            rest = max(SHORTEST_REST_SECONDS, (time.monotonic() - began) / BUSY_SHARE)
            demand.rested = time.monotonic() + rest
        except PluginFailed as error:
            log.warning("%s", error)
            demand.deaths += 1
            may_be_chance = isinstance(error, JobKilled) and not error.timed_out
            if not may_be_chance or demand.deaths >= DEATHS_TO_QUARANTINE:
                demand.failure = rows, error
                demand.rested = time.monotonic() + self._seconds
        except Exception as error:
            if demand.outage != explain(error):
                log.warning("waiting: %s", explain(error), exc_info=not isinstance(error, OUTAGES))
            demand.outage, demand.retry = explain(error), time.monotonic() + RETRY_SECONDS
        finally:
            demand.running = False
            with self._finished:
                self._finished.notify_all()
            self.chore.wake()

    def _prepare(self, manifest: Manifest, full_rows: int) -> None:
        with self._pipeline.job() as job:
            seconds = self._seconds * (2 + manifest.rows / 5000)
            request = PrepareRequest(manifest=manifest, output=f"prepared/{job}", seconds=seconds)
            self._bus.call("prepare", manifest.learner, request, Done)
            with self._database.writing() as connection:
                connection.execute(
                    insert(preparations)
                    .prefix_with("OR REPLACE")
                    .values(
                        index=manifest.index,
                        learner=manifest.learner.fingerprint,
                        rows=manifest.rows,
                        full_rows=full_rows,
                        blob=request.output,
                        made=time.time(),
                    )
                )
