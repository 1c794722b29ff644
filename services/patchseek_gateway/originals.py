"""Where an image's bytes are, and which folders may be read."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, Row, bindparam, select

from patchseek.settings import Settings
from patchseek.stamps import is_intact
from patchseek_gateway.catalogue.database import among
from patchseek_gateway.catalogue.paths import shown
from patchseek_gateway.catalogue.tables import collections, files

UPLOADS = "uploads"
_CANDIDATES = (
    select(files.c.image, files.c.path, files.c.stamp, collections.c.folder)
    .join(collections)
    .where(among(files.c.image, "keys"), ~files.c.uploaded)
    .order_by(files.c.collection != bindparam("favoured"), files.c.path)
)


def is_within(path: bytes, roots: Iterable[bytes]) -> bool:
    """`path` and `roots` must be free of links and of ".."."""
    return any(path == root or path.startswith(root.rstrip(b"/") + b"/") for root in roots)


@dataclass(frozen=True)
class Original:
    """`stamp` is None for an upload, which lies in the data folder."""

    file: bytes
    path: str
    stamp: str | None

    @property
    def local(self) -> Path:
        return Path(os.fsdecode(self.file))

    def is_intact(self) -> bool:
        return is_intact(self.file, self.stamp)


class Originals:
    def __init__(self, settings: Settings) -> None:
        self.roots = [os.path.realpath(os.fsencode(root)) for root in settings.roots]
        self._uploads = settings.data / UPLOADS

    def upload_file(self, digest: str) -> Path:
        return self._uploads / digest

    def find(
        self, connection: Connection, images: Iterable[Row], collection: int | None = None
    ) -> dict[int, Original]:
        """For each image, a file that is still as it was scanned; by choice from `collection`."""
        by_key = {image.key: image for image in images}
        candidates = connection.execute(_CANDIDATES, {"keys": list(by_key), "favoured": collection})
        found: dict[int, Original] = {}
        real_folder: Callable[[bytes], bytes] = cache(os.path.realpath)
        for key, path, stamp, folder in candidates.all():
            if key in found:
                continue
            # A link may have been put in the file's place since the scan.
            parent, name = os.path.split(folder + b"/" + path)
            file = os.path.join(real_folder(parent), name)  # noqa: PTH118
            file = os.path.realpath(file) if os.path.islink(file) else file  # noqa: PTH114
            original = Original(file, shown(path), stamp)
            if is_within(file, [folder, *self.roots]) and original.is_intact():
                found[key] = original
        for key, image in by_key.items():
            if key not in found and image.upload_name is not None:
                upload = self.upload_file(image.digest)
                if upload.exists():
                    found[key] = Original(os.fsencode(upload), image.upload_name, None)
        return found
