"""Puts the gateway's parts together."""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, Row, select

from patchseek import broker
from patchseek.generator import Generator
from patchseek.registry import Registry
from patchseek.settings import Settings
from patchseek.store import open_store
from patchseek_gateway import library
from patchseek_gateway.background import OUTAGES, Chore
from patchseek_gateway.bus import Bus
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.tables import collections
from patchseek_gateway.concepts.keeping import Concepts
from patchseek_gateway.indexing.indexer import Indexer, has_queued
from patchseek_gateway.indexing.merging import Merger
from patchseek_gateway.indexing.pipeline import Pipeline
from patchseek_gateway.indexing.preparer import Preparer
from patchseek_gateway.indexing.sweeper import SWEEP_SECONDS, Sweeper
from patchseek_gateway.originals import Originals
from patchseek_gateway.previews import Previews
from patchseek_gateway.progress import Progress
from patchseek_gateway.refusals import Invalid
from patchseek_gateway.scanning.scanner import Scanner
from patchseek_gateway.searching.bag_finder import BagFinder
from patchseek_gateway.searching.folding import Folding
from patchseek_gateway.searching.lessons import Lessons
from patchseek_gateway.searching.rankings import Rankings
from patchseek_gateway.searching.results import Results
from patchseek_gateway.uploads import Uploads
from patchseek_gateway.variety import Variety


class Gateway:
    def __init__(self, settings: Settings, registry: Registry) -> None:
        self.settings, self.registry = settings, registry
        self.database = database = Database(settings.data)
        self.store = open_store(settings)
        self.bus = bus = Bus(broker.redis_url(settings))
        self.originals = originals = Originals(settings)
        self.pipeline = pipeline = Pipeline(bus, self.store, settings.image_timeout)
        self.scanners: dict[int, Scanner] = {}
        self.default_generator = registry.generator(settings.generator, settings.generator_options)
        learner, seconds = registry.learner(settings.learner), settings.rank_timeout
        self.preparer = Preparer(database, bus, pipeline, learner, self._is_filling, seconds)
        self.indexer = Indexer(
            database, bus, pipeline, originals, self.scanners, self.preparer.chore.wake
        )
        self.merger = Merger(database, bus, pipeline)
        self.progress = Progress(database, self.scanners, self.indexer, self.preparer)
        self.uploads = Uploads(database, self.store, pipeline, originals)
        self.previews = Previews(database, self.store, pipeline, originals)
        self.bag_finder = BagFinder(database, self.store, pipeline, originals)
        self.concepts = Concepts(database, self.store)
        self.lessons = Lessons(database, self.bag_finder, self.concepts)
        self.rankings = Rankings(database, registry, self.preparer, self.lessons, seconds)
        self.results = Results(database, bus, self.bag_finder)
        self.folding = Folding(database, self.results)
        self.variety = Variety(bus, learner)
        self.sweeper = Sweeper(
            database,
            self.store,
            pipeline.live_jobs,
            self.rankings.pinned_blobs,
            self.preparer.in_use,
        )
        # The collection of the folder that this start was given.
        self.served: int | None = None
        self._adopting = threading.Lock()

    def start(self, folder: Path | None) -> None:
        with suppress(*OUTAGES):  # The next sweep reports it.
            self.sweeper.sweep(at_once=True)
        if folder is not None:
            self.served = self.add_collection(os.fsencode(folder), self.default_generator).key
        with self.database.reading() as connection:
            for collection in connection.execute(select(collections)):
                self._follow(collection)
        sweeping = Chore("sweeping", self.sweeper.sweep, SWEEP_SECONDS)
        for chore in (self.indexer.chore, self.preparer.chore, self.merger.chore, sweeping):
            chore.start()

    def add_collection(self, folder: bytes, generator: Generator, name: str | None = None) -> Row:
        if folder == os.fsencode(self.settings.data.resolve()):
            raise Invalid("it is the data folder, which must be another: choose --data", "folder")
        with self._adopting:
            with self.database.writing(changes_images=True) as connection:
                collection = library.adopt_folder(connection, folder, name)
                index = library.ensure_index(connection, collection, generator, default=True)
                collection = library.collection_by_key(connection, collection.key)
            self.indexer.favourite = index
            if collection.key in self.scanners:
                self.scanners[collection.key].request()
            self._follow(collection)
        return collection

    def wake(self) -> None:
        """There may be new work in the ledger."""
        self.indexer.chore.wake()
        self.preparer.chore.wake()

    def _follow(self, collection: Row) -> None:
        scanner = self.scanners.get(collection.key)
        if scanner is not None:
            scanner.point_at(collection.folder)
            return
        self.scanners[collection.key] = scanner = Scanner(
            self.settings,
            self.database,
            self.originals.roots,
            collection.key,
            collection.folder,
            self.wake,
        )
        scanner.chore.start()

    def _is_filling(self, connection: Connection, index: Row) -> bool:
        scanner = self.scanners.get(index.collection)
        if scanner is None or scanner.offline:
            return False
        return scanner.is_changing or has_queued(connection, index.key)
