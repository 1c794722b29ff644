"""Immutable blobs by key, in a folder or in S3."""

from __future__ import annotations

import os
import re
import shutil
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from patchseek.errors import PatchseekError
from patchseek.plugin import digest_of
from patchseek.settings import Settings


class Store(ABC):
    """A missing blob raises FileNotFoundError, and any other trouble an OSError."""

    @abstractmethod
    def writing(self, key: str, durable: bool = False) -> AbstractContextManager[Path]:
        """A path to fill. The blob appears whole when the block ends, or not at all."""

    @abstractmethod
    def local_path(self, key: str) -> Path:
        """A file with the blob's content."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Remove the blob, if it is there."""

    @abstractmethod
    def keys(self, folder: str) -> Iterator[str]:
        """Every key below `folder`."""

    def has(self, key: str) -> bool:
        try:
            return bool(self.local_path(key))
        except FileNotFoundError:
            return False

    def put(self, key: str, data: bytes) -> None:
        with self.writing(key) as path:
            path.write_bytes(data)

    def put_file(self, key: str, file: Path) -> None:
        with self.writing(key) as path:
            shutil.copyfile(file, path)

    def release(self, key: str) -> None:  # noqa: B027
        """Say that this host has no more use for its copy of a blob."""


class FolderStore(Store):
    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def writing(self, key: str, durable: bool = False) -> Iterator[Path]:
        target = self.root / key
        # Drafts lie among the working files, so those that a crash leaves are swept with them.
        draft = self.root / "work" / f"{uuid.uuid4().hex}.draft"
        for folder in (draft.parent, target.parent):
            folder.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            if durable:
                flush_to_disk(draft)
            draft.replace(target)
            if durable:
                flush_to_disk(target.parent)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise

    def local_path(self, key: str) -> Path:
        path = self.root / key
        path.stat()
        return path

    def delete(self, key: str) -> None:
        (self.root / key).unlink(missing_ok=True)

    def keys(self, folder: str) -> Iterator[str]:
        for parent, _, names in os.walk(self.root / folder):
            prefix = Path(parent).relative_to(self.root).as_posix()
            yield from (f"{prefix}/{name}" for name in names)


def flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def open_store(settings: Settings) -> Store:
    if settings.store_url is None:
        return FolderStore(settings.data / "store")
    url = urlsplit(settings.store_url)
    if url.scheme == "":
        return FolderStore(Path(settings.store_url).resolve())
    if url.scheme == "file":
        return FolderStore(Path(url2pathname(url.path)))
    if url.scheme != "s3":
        raise PatchseekError(
            f"the store URL must be a folder or s3://BUCKET/PREFIX, not {url.scheme}:"
        )
    if not re.fullmatch(r"\w[\w.-]*", url.netloc):
        raise PatchseekError(
            "write the store URL as s3://BUCKET/PREFIX. The server goes in AWS_ENDPOINT_URL, "
            "and the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )
    if find_spec("boto3") is None:
        raise PatchseekError("an S3 store needs boto3: install Patchseek with its `s3` extra")
    from patchseek.s3_store import S3Store

    copies = settings.cache / "store" / digest_of(url.netloc, url.path.strip("/"))
    # The copies show the user's pictures.
    copies.mkdir(mode=0o700, parents=True, exist_ok=True)
    return S3Store(url.netloc, url.path, copies, settings.store_cache_gb * 1e9)


def preview_key(digest: str, size: str) -> str:
    """`size` is "thumbnail" or "preview"."""
    return f"previews/{digest[:2]}/{digest}.{size}.jpg"
