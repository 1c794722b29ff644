"""The S3 store against a real server."""

import os
import secrets
import time

import pytest

from patchseek.errors import PatchseekError
from patchseek.s3_store import GRACE_SECONDS
from patchseek.settings import Settings
from patchseek.store import open_store


@pytest.fixture
def store_on(s3, tmp_path, monkeypatch):
    """Opens one store as several hosts would, each with its own cache."""
    for name, value in s3.items():
        monkeypatch.setenv(name, value)
    default = f"s3://pictures/{secrets.token_hex(4)}/below"
    return lambda host, url=default, **settings: open_store(
        Settings(store_url=url, cache=tmp_path / host, **settings)
    )


def test_hosts_share_blobs(store_on):
    here, there = store_on("here"), store_on("there")
    here.put("bags/a", b"first")
    with here.writing("bags/ab") as path:
        path.write_bytes(b"second")
    here.put("bagsful/c", b"")
    assert set(there.keys("bags")) == {"bags/a", "bags/ab"} and len(set(there.keys(""))) == 3
    assert there.local_path("bags/a").read_bytes() == b"first"
    assert there.local_path("bags/ab").read_bytes() == b"second"

    there.delete("bags/a")
    there.delete("bags/a")
    assert here.has("bags/ab") and not here.has("bags/a")
    with pytest.raises(FileNotFoundError):
        there.local_path("bags/a")


def test_a_failed_write_leaves_nothing(store_on, tmp_path):
    store = store_on("here")
    with pytest.raises(ZeroDivisionError), store.writing("bags/half") as path:
        path.write_bytes(b"half")
        raise ZeroDivisionError
    assert not list(store.keys("")) and not [p for p in tmp_path.rglob("*") if p.is_file()]


def test_the_cache_keeps_what_was_used_last(store_on):
    store, copies = store_on("here", store_cache_gb=3500 / 1e9), {}
    for age, name in enumerate("abc"):
        store.put(f"bags/{name}", name.encode() * 1000)
        copies[name] = store.local_path(f"bags/{name}")
        os.utime(copies[name], (0, time.time() - 2 * GRACE_SECONDS + age))
    store.local_path("bags/a")
    with store.writing("bags/d") as path:
        path.write_bytes(b"d" * 1000)
    assert [name for name, copy in copies.items() if copy.exists()] == ["a", "c"]
    assert store.local_path("bags/b").read_bytes() == b"b" * 1000


def test_trouble_is_not_taken_for_a_missing_blob(store_on, monkeypatch):
    with pytest.raises(OSError, match="NoSuchBucket") as caught:
        store_on("here", "s3://absent").local_path("bags/a")
    assert not isinstance(caught.value, FileNotFoundError)

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    store = store_on("here")
    for attempt in (store.local_path, store.has, store.delete, lambda key: store.put(key, b"")):
        with pytest.raises(OSError, match="s3://pictures") as caught:
            attempt("bags/a")
        assert not isinstance(caught.value, FileNotFoundError)


@pytest.mark.parametrize("url", ["s3://", "s3://key:hush@bucket", "s3://server:9000/a", "ftp://a"])
def test_a_bad_url_is_explained(url, tmp_path):
    with pytest.raises(PatchseekError, match="s3://BUCKET/PREFIX") as caught:
        open_store(Settings(store_url=url, cache=tmp_path))
    assert "hush" not in str(caught.value)
