"""Images that arrive over HTTP. They are the user's, so they live beside the catalogue."""

from __future__ import annotations

import hashlib
import shutil
from typing import BinaryIO

from sqlalchemy import Row, exists, func, select, update

from patchseek.sniffing import HEAD_BYTES, verdict
from patchseek.store import FolderStore, Store, preview_key
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.ledger import FoundFile, forget_files, image_keys, record_files
from patchseek_gateway.catalogue.tables import entries, files, images, loose_bags, marks
from patchseek_gateway.indexing.pipeline import Item, Pipeline, record_facts
from patchseek_gateway.originals import Original, Originals
from patchseek_gateway.refusals import Conflict, Invalid


class Uploads:
    def __init__(
        self, database: Database, store: Store, pipeline: Pipeline, originals: Originals
    ) -> None:
        self._database, self._store = database, store
        self._pipeline, self._originals = pipeline, originals

    def add(self, content: BinaryIO, file_name: str, collection: int | None) -> Row:
        """Keep an image once a worker has read it. With a collection, it is indexed there too."""
        name = file_name.replace("\\", "/").rpartition("/")[2].strip(".")[-200:] or "upload"
        if problem := verdict(name, content.read(HEAD_BYTES)):
            raise Invalid(problem[1], "file")
        content.seek(0)
        digest = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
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

    def remove(self, image: Row) -> None:
        """Delete an upload, and take it out of the collections that it was uploaded into."""
        if image.upload_name is None:
            raise Conflict("only an upload can be deleted: source folders are never changed")
        with self._database.writing(changes_images=True) as connection:
            its_files = connection.execute(select(files).where(files.c.image == image.key)).all()
            is_also_in_a_folder = any(not file.uploaded for file in its_files)
            is_marked = connection.scalar(select(exists().where(marks.c.image == image.key)))
            if is_marked and not is_also_in_a_folder:
                raise Conflict(
                    "a session uses this image: withdraw its mark, or delete the session"
                )
            for file in its_files:
                if file.uploaded:
                    forget_files(connection, file.collection, [file.key])
            this = update(images).where(images.c.key == image.key)
            connection.execute(this.values(upload_name=None))
            if not is_also_in_a_folder:
                # An index keeps its rows, and with them the need for the image's size.
                is_indexed = exists().where(entries.c.image == image.key, entries.c.row >= 0)
                connection.execute(this.where(~is_indexed).values(width=None, pixel_digest=None))
                connection.execute(loose_bags.delete().where(loose_bags.c.image == image.key))
        self._originals.upload_file(image.digest).unlink(missing_ok=True)
        if not is_also_in_a_folder:
            for size in ("thumbnail", "preview"):
                self._store.delete(preview_key(image.digest, size))
