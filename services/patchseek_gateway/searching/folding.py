"""A ranking with copies and bursts folded into their best image."""

from __future__ import annotations

import datetime
import threading
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from cachetools import LRUCache
from sqlalchemy import Row

from patchseek.bags import Array
from patchseek.glimpses import GLIMPSE_BYTES, unpack
from patchseek_gateway.browsing import images_at
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.searching.rankings import Pinned
from patchseek_gateway.searching.results import Results
from patchseek_gateway.searching.twins import Shots, group_twins

# Twins score alike, so each stretch of ranks is folded on its own: a page then costs the same in
# a collection of any size, and never depends on how far anyone has scrolled.
STRETCH, FOLDED_RANKS = 500, 50_000


@dataclass
class Folded:
    """The groups of rows among the first `ranks` of a ranking of `images` rows."""

    groups: list[list[int]] = field(default_factory=list)
    ranks: int = 0
    images: int = FOLDED_RANKS
    lock: threading.Lock = field(default_factory=threading.Lock)


class Folding:
    def __init__(self, database: Database, results: Results) -> None:
        self._database, self._results = database, results
        self._lock = threading.Lock()
        self._folded: LRUCache[str, Folded] = LRUCache(8)

    def page(self, pinned: Pinned, offset: int, limit: int, outlines: bool) -> dict[str, Any]:
        with self._lock:
            folded = self._folded.setdefault(pinned.ranking.token, Folded())
        with folded.lock:
            end = offset + limit
            while len(folded.groups) < end and folded.ranks < min(folded.images, FOLDED_RANKS):
                rows, folded.images = self._results.order(pinned, folded.ranks, STRETCH)
                folded.groups += self._grouped(pinned, rows)
                folded.ranks += len(rows)
            groups, hidden = folded.groups[offset:end], folded.ranks - len(folded.groups)
            if len(groups) < limit and folded.ranks < folded.images:
                rank = offset + len(groups) + hidden
                rest, _ = self._results.order(pinned, rank, limit - len(groups))
                groups += rest[:, None].tolist()
        items = self._results.at(pinned, [group[0] for group in groups], outlines)
        similar = iter(self._results.at(pinned, [row for group in groups for row in group[1:]]))
        for item, group in zip(items, groups, strict=True):
            item["similar"] = list(islice(similar, len(group) - 1))
        return {
            "items": items,
            "total": folded.images - hidden,
            "images": folded.images,
            "ranking": pinned.ranking.token,
        }

    def _grouped(self, pinned: Pinned, rows: Array) -> list[list[int]]:
        with self._database.reading() as connection:
            images = images_at(connection, pinned.index.key, rows.tolist())
        # An image without a glimpse stays alone.
        known = [image for image in images if len(image.glimpse or b"") == GLIMPSE_BYTES]
        groups = [[known[i].row for i in group] for group in _twins(known)]
        members = {row for group in groups for row in group[1:]}
        by_lead = {group[0]: group for group in groups}
        return [by_lead.get(row, [row]) for row in rows.tolist() if row not in members]


def _twins(images: list[Row]) -> list[list[int]]:
    if not images:
        return []
    shots = Shots(
        glimpses=unpack([image.glimpse for image in images]),
        sizes=np.array([(image.width, image.height) for image in images]),
        seconds=np.array([_seconds(image.taken) for image in images]),
        cameras=np.unique([image.camera or "" for image in images], return_inverse=True)[1],
    )
    return group_twins(shots)


def _seconds(taken: str | None) -> float:
    if taken is None:
        return np.nan
    return datetime.datetime.fromisoformat(taken).replace(tzinfo=datetime.UTC).timestamp()
