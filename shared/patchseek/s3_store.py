"""Blobs in an S3 bucket. Each host keeps copies of those that it uses, up to a size."""

from __future__ import annotations

import errno
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from patchseek.store import FolderStore, Store

# A copy that was asked for this recently may be about to be opened, so it stays.
GRACE_SECONDS = 60
# The copies are counted again whenever a process has added this share of the limit.
RECOUNT_SHARE = 0.02
PART_BYTES = 64 * 1024 * 1024


class S3Store(Store):
    """Address, region and credentials come from boto3's usual AWS_* variables and files."""

    def __init__(self, bucket: str, prefix: str, cache: Path, cache_bytes: float) -> None:
        self._bucket, self._prefix = bucket, f"{prefix.strip('/')}/".lstrip("/")
        self._copies, self._cache_bytes = FolderStore(cache), cache_bytes
        self._uncounted = cache_bytes

    @cached_property
    def _client(self) -> Any:
        """Made on first use, since connections must not cross a fork."""
        retries = {"mode": "standard", "total_max_attempts": 3}
        config = Config(
            connect_timeout=3, read_timeout=30, retries=retries, max_pool_connections=64
        )
        try:
            return boto3.Session().client("s3", config=config)
        except ValueError as error:  # A malformed AWS_ENDPOINT_URL.
            raise OSError(str(error)) from error

    @contextmanager
    def writing(self, key: str, durable: bool = False) -> Iterator[Path]:
        with self._copying(key) as draft:
            yield draft
            self.put_file(key, draft)

    def put(self, key: str, data: bytes) -> None:
        with self._as_os_errors():
            self._client.put_object(Bucket=self._bucket, Key=self._prefix + key, Body=data)

    def put_file(self, key: str, file: Path) -> None:
        parts = TransferConfig(PART_BYTES, multipart_chunksize=PART_BYTES, use_threads=False)
        with self._as_os_errors():
            self._client.upload_file(str(file), self._bucket, self._prefix + key, Config=parts)

    def local_path(self, key: str) -> Path:
        copy = self._copies.root / key
        try:
            os.utime(copy)
        except FileNotFoundError:
            with self._as_os_errors():
                reply = self._client.get_object(Bucket=self._bucket, Key=self._prefix + key)
                with self._copying(key) as draft, draft.open("wb") as file:
                    shutil.copyfileobj(reply["Body"], file, 1 << 20)
        return copy

    def has(self, key: str) -> bool:
        # Unlike HEAD, a listing tells a missing blob from a missing bucket.
        return key in self._starting_with(key)

    def delete(self, key: str) -> None:
        self.release(key)
        with self._as_os_errors():
            self._client.delete_object(Bucket=self._bucket, Key=self._prefix + key)

    def keys(self, folder: str) -> Iterator[str]:
        return self._starting_with(f"{folder}/".lstrip("/"))

    def release(self, key: str) -> None:
        self._copies.delete(key)

    def _starting_with(self, start: str) -> Iterator[str]:
        with self._as_os_errors():
            listing = self._client.get_paginator("list_objects_v2")
            for page in listing.paginate(Bucket=self._bucket, Prefix=self._prefix + start):
                for item in page.get("Contents", ()):
                    yield item["Key"].removeprefix(self._prefix)

    @contextmanager
    def _copying(self, key: str) -> Iterator[Path]:
        # A copy that a power cut left short would pass for the blob, so lasting ones are flushed.
        with self._copies.writing(key, durable=not key.startswith("work/")) as draft:
            yield draft
            self._uncounted += draft.stat().st_size
        if self._uncounted >= RECOUNT_SHARE * self._cache_bytes:
            self._uncounted = 0
            self._drop_oldest_copies()

    def _drop_oldest_copies(self) -> None:
        copies = []
        for key in self._copies.keys("."):
            with suppress(FileNotFoundError):  # Other processes share the folder.
                status = (self._copies.root / key).stat()
                copies.append((status.st_mtime, status.st_size, key))
        excess = sum(size for _, size, _ in copies) - self._cache_bytes
        for used, size, key in sorted(copies):
            if excess <= 0 or used > time.time() - GRACE_SECONDS:
                break
            self.release(key)
            excess -= size

    @contextmanager
    def _as_os_errors(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, Boto3Error, ClientError) as error:
            message = f"the store s3://{self._bucket}/{self._prefix}: {error}"
            if isinstance(error, ClientError) and error.response["Error"]["Code"] == "NoSuchKey":
                raise FileNotFoundError(errno.ENOENT, message) from error
            raise OSError(message) from error
