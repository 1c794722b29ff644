"""Requests, paging, downloads and errors."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

import httpx

from patchseek.addresses import is_loopback
from patchseek.errors import PatchseekError

PAGE = 1000


class ApiError(PatchseekError):
    """The gateway refused. `fields` maps each field at fault to its message."""

    def __init__(self, status: int, code: str, message: str, fields: dict[str, str]) -> None:
        super().__init__(message)
        self.status, self.code, self.fields = status, code, fields


class UnreachableError(PatchseekError):
    """No gateway answered."""


def segment(text: str) -> str:
    """`text` as one step of a URL's path. Dots are escaped too, or ".." would climb it."""
    if not text:
        raise PatchseekError("a name or id cannot be empty")
    return quote(text, safe="", errors="replace").replace(".", "%2E")


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


class Transport:
    """Paths are relative to /api/v1. Values of None are left out."""

    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        # The address that `serve` prints may carry the token.
        address, _, fragment = url.strip().partition("#")
        token = (token or httpx.QueryParams(fragment).get("token") or "").strip()
        self.url = address.rstrip("/").removesuffix("/api/v1")
        try:
            base = httpx.URL(self.url + "/api/v1")
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise PatchseekError(f"the URL must be like http://HOST:8420, not {address!r}")
        if not (token.isascii() and token.isprintable()):
            raise PatchseekError("the token must be printable ASCII")
        is_local = is_loopback(base.host)
        self._http = httpx.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            # A proxy could not reach this machine's loopback, and must not see its token.
            trust_env=not is_local,
            # Plain HTTP has no use for certificates, and loading them is slow.
            verify=not (is_local and base.scheme == "http"),
        )

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, /, **query: Any) -> Any:
        return self.call("GET", path, params=_given(query))

    def post(self, path: str, /, **body: Any) -> Any:
        return self.call("POST", path, json=_given(body))

    def upload(self, path: str, file: str | Path) -> Any:
        name = Path(file).name.encode(errors="replace").decode()
        try:
            with Path(file).open("rb") as stream:
                return self.call("POST", path, files={"file": (name, stream)})
        except OSError as error:
            raise PatchseekError(f"cannot read {file}: {error.strerror}") from None
        except ApiError as error:
            error.args = (f"{file}: {error.fields.get('file', error)}",)
            raise

    def call(self, method: str, path: str, **options: Any) -> Any:
        with self._reply(method, path, **options) as reply:
            try:
                return reply.json() if reply.read() else None
            except ValueError:
                raise PatchseekError(f"{self.url} does not answer as Patchseek does") from None

    def pages(self, path: str, /, limit: int | None = None, **query: Any) -> Iterator[Any]:
        """The first `limit` items of a list, or all. A ranking stays pinned from page to page."""
        offset = 0
        while limit is None or offset < limit:
            size = PAGE if limit is None else min(PAGE, limit - offset)
            page = self.get(path, offset=offset, limit=size, **query)
            yield from page["items"]
            offset, query["ranking"] = offset + size, page.get("ranking")
            if offset >= page["total"]:
                return

    def download(self, path: str, target: BinaryIO, /, **query: Any) -> None:
        with self._reply("GET", path, params=_given(query)) as reply:
            target.writelines(reply.iter_bytes())

    @contextmanager
    def _reply(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **options) as reply:
                if not reply.is_success:
                    raise self._refusal(reply)
                yield reply
        except httpx.TransportError as error:
            raise UnreachableError(f"no answer from Patchseek at {self.url}: {error}") from None
        except UnicodeEncodeError as error:
            raise PatchseekError(f"{error.object!a} is not valid Unicode") from None

    def _refusal(self, reply: httpx.Response) -> ApiError:
        reply.read()
        try:
            body = reply.json()
            return ApiError(reply.status_code, body["code"], body["message"], body["fields"])
        except (ValueError, KeyError, TypeError):
            message = f"{self.url} replied {reply.status_code} {reply.reason_phrase}"
            return ApiError(reply.status_code, "unknown", message, {})
