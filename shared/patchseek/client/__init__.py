"""A typed client for the HTTP API."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Self

from patchseek.client.collections import Collection
from patchseek.client.concepts import Concepts
from patchseek.client.images import Boxed, Images
from patchseek.client.records import (
    Bags,
    Concept,
    Estimate,
    Image,
    Mark,
    PluginList,
    Progress,
    Result,
    Status,
)
from patchseek.client.results import Results
from patchseek.client.sessions import Session
from patchseek.client.transport import ApiError, Transport, UnreachableError, segment
from patchseek.settings import Settings

__all__ = [
    "ApiError",
    "Bags",
    "Boxed",
    "Client",
    "Collection",
    "Concept",
    "Estimate",
    "Image",
    "Mark",
    "Progress",
    "Result",
    "Results",
    "Session",
    "Status",
    "UnreachableError",
]


class Client:
    """Without `url`, it uses PATCHSEEK_URL or else this machine's port, and PATCHSEEK_TOKEN."""

    def __init__(self, url: str | None = None, token: str | None = None, timeout: float = 300):
        if url is None:
            settings = Settings()
            url, token = (
                settings.url or f"http://127.0.0.1:{settings.port}",
                token or settings.token,
            )
        self.http = Transport(url, token, timeout)
        self.images = Images(self.http)
        self.concepts = Concepts(self.http)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.http.close()

    def statuses(self, limit: int | None = None) -> list[Status]:
        """Every collection's progress, the served one first."""
        return [Status(**item) for item in self.http.pages("/collections", limit)]

    def collection(self, name: str) -> Collection:
        return Collection(self.http, self.http.get(f"/collections/{segment(name)}")["name"])

    def add_collection(
        self,
        folder: str | Path,
        generator: str | None = None,
        options: dict[str, Any] | None = None,
    ) -> Collection:
        """`folder` is on the gateway's machine, under one of its roots. Indexing starts at once."""
        body = {"generator": generator, "generator_options": options}
        added = self.http.post("/collections", folder=str(Path(folder).absolute()), **body)
        return Collection(self.http, added["name"])

    def sessions(self) -> list[Session]:
        """The one last worked on comes first."""
        return [Session(self.http, item) for item in self.http.pages("/sessions")]

    def session(self, session_id: str) -> Session:
        return Session(self.http, self.http.get(f"/sessions/{segment(session_id)}"))

    def plugins(self) -> PluginList:
        return PluginList(**self.http.get("/plugins", limit=1000))
