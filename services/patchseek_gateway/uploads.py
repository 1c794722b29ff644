"""Images that arrive over HTTP. They are the user's, so they live beside the catalogue."""

from __future__ import annotations

import hashlib
import shutil
from typing import BinaryIO

from sqlalchemy import Row, func, select, update

from patchseek.sniffing import HEAD_BYTES, verdict
from patchseek.store import FolderStore
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.ledger import FoundFile, image_keys, record_files
from patchseek_gateway.catalogue.tables import images
from patchseek_gateway.indexing.pipeline import Item, Pipeline, record_facts
from patchseek_gateway.originals import Original, Originals
from patchseek_gateway.refusals import Invalid


class Uploads:
    def __init__(self, database: Database, pipeline: Pipeline, originals: Originals) -> None:
        self._database, self._pipeline, self._originals = database, pipeline, originals

    def add(self, content: BinaryIO, file_name: str, collection: int | None) -> Row:
        """Keep an image once a worker has read it. With a collection, it is indexed there too."""
        name = file_name.replace("\\", "/").rpartition("/")[2].strip(".")[-200:] or "upload"
        if problem := verdict(name, content.read(HEAD_BYTES)):
            raise Invalid(problem[1], "file")
        content.seek(0)
        digest = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[arg-type]
        with self._database.writing() as connection:
            this = images.c.key == image_keys(connection, [digest])[digest]
            image = connection.execute(select(images).where(this)).one()

        target = self._originals.upload_file(digest)
        with FolderStore(target.parent).writing(digest, durable=True) as draft:
            content.seek(0)
            with draft.open("wb") as copy:
                shutil.copyfileobj(content, copy)
            items = [Item(image, Original(bytes(draft), name, None))]
            with self._pipeline.job() as job:
                batch = self._pipeline.run(job, None, items, urgent=True)
            if batch.errors:
                raise Invalid(batch.errors[0], "file")

        with self._database.writing(changes_images=collection is not None) as connection:
            record_facts(connection, items, batch)
            first_name = func.coalesce(images.c.upload_name, name)
            connection.execute(update(images).where(this).values(upload_name=first_name))
            if collection is not None:
                path = f"uploads/{digest[:8]}/{name}".encode()
                record_files(connection, collection, [FoundFile(path, None, digest)], uploaded=True)
            return connection.execute(select(images).where(this)).one()
