"""Saved concepts: what a session has learnt, for use on other collections."""

from __future__ import annotations

from pathlib import Path

from patchseek.client.records import Concept
from patchseek.client.saving import saving
from patchseek.client.transport import Transport, segment


class Concepts:
    def __init__(self, http: Transport) -> None:
        self._http = http

    def all(self) -> list[Concept]:
        return [Concept(**item) for item in self._http.pages("/concepts")]

    def upload(self, file: str | Path) -> Concept:
        return Concept(**self._http.upload("/concepts/upload", file))

    def download(self, concept: Concept, file: str | Path) -> None:
        with saving(file) as target:
            self._http.download(f"/concepts/{segment(concept.id)}/file", target)

    def delete(self, concept: Concept) -> None:
        self._http.call("DELETE", f"/concepts/{segment(concept.id)}")
