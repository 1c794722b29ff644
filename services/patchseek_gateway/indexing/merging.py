"""Joins the small shards that batches leave into few large ones. Rows keep their numbers."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from sqlalchemy import func, select

from patchseek.messages import Done, MergeRequest
from patchseek_gateway.background import Chore
from patchseek_gateway.bus import Bus
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.tables import shards
from patchseek_gateway.indexing.pipeline import Pipeline

# A merge holds its shard in memory, and each of its parts open.
LARGEST_SHARD, MOST_PARTS = 32_768, 200


def plan_merges(sizes: Sequence[int]) -> list[range]:
    """Runs to join so that shards halve in size towards the end: each bag is rewritten rarely."""
    runs: list[tuple[int, int]] = []  # first shard, rows
    for position, rows in enumerate(sizes):
        first = position
        while runs and runs[-1][1] <= 2 * rows and runs[-1][1] + rows <= LARGEST_SHARD:
            if position - runs[-1][0] >= MOST_PARTS:
                break
            first, earlier = runs.pop()
            rows += earlier
        runs.append((first, rows))
    edges = [first for first, _ in runs] + [len(sizes)]
    return [range(start, stop) for start, stop in pairwise(edges) if stop - start > 1]


class Merger:
    def __init__(self, database: Database, bus: Bus, pipeline: Pipeline) -> None:
        self._database, self._bus, self._pipeline = database, bus, pipeline
        self.chore = Chore("merging", self._step, 5)

    def _step(self) -> None:
        several = select(shards.c["index"]).group_by(shards.c["index"]).having(func.count() > 1)
        with self._database.reading() as connection:
            keys = connection.scalars(several).all()
        for key in keys:
            self.merge(key)

    def merge(self, index: int) -> None:
        mine = shards.c["index"] == index
        with self._database.reading() as connection:
            listed = connection.execute(select(shards).where(mine).order_by("first_row")).all()
        for run in plan_merges([shard.rows for shard in listed]):
            if not self._bus.slots("merge", None):
                return
            parts = listed[run.start : run.stop]
            first, last = parts[0].first_row, parts[-1].first_row
            with self._pipeline.job() as job:
                request = MergeRequest(shards=[part.blob for part in parts], output=f"bags/{job}")
                self._bus.call("merge", None, request, Done)
                with self._database.writing() as connection:
                    replaced = shards.delete().where(mine, shards.c.first_row.between(first, last))
                    if connection.execute(replaced).rowcount:
                        rows = sum(part.rows for part in parts)
                        merged = {"first_row": first, "rows": rows, "blob": request.output}
                        connection.execute(shards.insert().values(index=index, **merged))
