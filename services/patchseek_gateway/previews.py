"""Finds an image's previews, and has them made again if they are lost."""

from __future__ import annotations

from pathlib import Path

from sqlalchemy import Row

from patchseek.store import Store, preview_key
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.indexing.pipeline import Item, Pipeline
from patchseek_gateway.originals import Originals
from patchseek_gateway.refusals import NotFound


class Previews:
    def __init__(
        self, database: Database, store: Store, pipeline: Pipeline, originals: Originals
    ) -> None:
        self._database, self._store = database, store
        self._pipeline, self._originals = pipeline, originals

    def file(self, image: Row, size: str) -> Path:
        key = preview_key(image.digest, size)
        if not self._store.has(key):
            with self._database.reading() as connection:
                original = self._originals.find(connection, [image]).get(image.key)
            if original is not None:
                with self._pipeline.job() as job:
                    self._pipeline.run(job, None, [Item(image, original)], urgent=True)
        try:
            return self._store.local_path(key)
        except FileNotFoundError:
            raise NotFound(f"image {image.id} has no {size}, and its file is gone") from None
