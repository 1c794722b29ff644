"""Copies the user's work into a new data folder, in which all derived data is yet to be made."""

from __future__ import annotations

import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import func, select, update

from patchseek.errors import PatchseekError
from patchseek.settings import Settings
from patchseek.store import FolderStore, flush_to_disk, open_store, preview_key
from patchseek_gateway.catalogue import tables
from patchseek_gateway.catalogue.database import CATALOGUE_FILE, Database
from patchseek_gateway.originals import UPLOADS


def back_up(settings: Settings, target: Path) -> dict[str, int]:
    """`target` appears whole or not at all. Returns how many of each thing it holds."""
    if target.exists() and any(target.iterdir()):
        raise PatchseekError(f"{target} is not empty: name a new folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as scratch:
        draft = Path(scratch) / "data"
        draft.mkdir(mode=0o700)
        with closing(sqlite3.connect(settings.data / CATALOGUE_FILE)) as source:
            source.execute("VACUUM INTO ?", [str(draft / CATALOGUE_FILE)])
        counts = _complete(settings, draft)
        for path in draft.rglob("*"):
            flush_to_disk(path)
        draft.replace(target)
    flush_to_disk(target.parent)
    return counts


def _complete(settings: Settings, draft: Path) -> dict[str, int]:
    copy, images = Database(draft), tables.images
    with copy.writing() as connection:
        for table in (tables.shards, tables.preparations, tables.loose_bags):
            connection.execute(table.delete())
        connection.execute(update(tables.entries).values(state="queued", row=None, reason=None))
        connection.execute(update(tables.indexes).values(rows=0))
        digests = select(images.c.digest)
        uploaded = connection.scalars(digests.where(images.c.upload_name.is_not(None))).all()
        marked = connection.scalars(digests.join(tables.marks).distinct()).all()
        counts = {
            table.name: connection.execute(select(func.count()).select_from(table)).scalar_one()
            for table in (tables.sessions, tables.marks, tables.concepts)
        }
    copy.close()

    (draft / UPLOADS).mkdir()
    for digest in uploaded:
        with suppress(FileNotFoundError):
            shutil.copyfile(settings.data / UPLOADS / digest, draft / UPLOADS / digest)
    # Once its file is deleted, a preview is all that a marked image can still teach with.
    store, previews = open_store(settings), FolderStore(draft / "store")
    for key in (preview_key(d, size) for d in marked for size in ("thumbnail", "preview")):
        with suppress(FileNotFoundError):
            previews.put_file(key, store.local_path(key))
    return counts | {"uploads": len(list((draft / UPLOADS).iterdir()))}
