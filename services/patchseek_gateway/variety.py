"""Puts a collection's first images in an order that shows what kinds of picture it holds."""

from __future__ import annotations

import threading

import numpy as np
from cachetools import LRUCache
from sqlalchemy import Connection, Row

from patchseek.learner import Learner
from patchseek.messages import Order, VarietyRequest
from patchseek_gateway.browsing import rows_of
from patchseek_gateway.bus import Bus
from patchseek_gateway.indexing.preparer import read_manifest
from patchseek_gateway.plugins import spec_of
from patchseek_gateway.refusals import PluginFailed, Unavailable


class Variety:
    def __init__(self, bus: Bus, learner: Learner) -> None:
        """The learner only says which workers to ask. They hold the bags already."""
        self._bus, self._learner = bus, spec_of(learner)
        self._lock = threading.Lock()
        self._arranged: LRUCache[tuple[int, ...], list[int]] = LRUCache(16)

    def arrange(self, connection: Connection, index: Row, keys: list[int]) -> list[int]:
        """The same image keys; in the same order if no worker can help, so browsing goes on."""
        with self._lock:
            if known := self._arranged.get((index.key, *keys)):
                return known
        rows = rows_of(connection, index.key, keys)
        manifest = read_manifest(connection, index, self._learner, index.rows, None)
        request = VarietyRequest(manifest=manifest, rows=[rows[key] for key in keys])
        try:
            if not keys or not self._bus.slots("rank", self._learner):
                return keys
            order = self._bus.call("rank", self._learner, request, Order, "vary", urgent=True)
        except (Unavailable, PluginFailed):
            return keys
        key_at = {row: key for key, row in rows.items()}
        arranged = [key_at[row] for row in np.frombuffer(order.rows, "<i4").tolist()]
        with self._lock:
            self._arranged[index.key, *keys] = arranged
        return arranged
