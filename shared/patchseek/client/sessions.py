"""A search that learns from marks."""

from __future__ import annotations

import datetime
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from patchseek.client.images import Images, Sources
from patchseek.client.records import Concept, Estimate, Image, Label, Mark, Result, SessionInfo
from patchseek.client.results import Results
from patchseek.client.saving import saving
from patchseek.client.transport import Transport, segment
from patchseek.errors import PatchseekError

Format = Literal["csv", "coco", "yolo", "images", "crops"]
Content = Literal["marks", "ranking", "both"]


class Filters(TypedDict, total=False):
    folder: str
    name: str
    taken_from: datetime.date
    taken_to: datetime.date


class Session:
    """`info` is as of the last call that this object made to change the session."""

    def __init__(self, http: Transport, described: dict[str, Any]) -> None:
        self.info = SessionInfo(**described)
        self.id = self.info.id
        self._http, self._images, self._path = http, Images(http), f"/sessions/{segment(self.id)}"

    def __repr__(self) -> str:
        return f"<Session {self.id}: {self.info.name!r} in {self.info.collection}>"

    def mark(self, yes: Sources = (), no: Sources = (), unsure: Sources = ()) -> None:
        """One round. Name an image twice, with two boxes, to mean both."""
        marks: dict[str, dict[str, Any]] = {}
        for label, sources in (("yes", yes), ("no", no), ("unsure", unsure)):
            for one in self._images.references(sources):
                blank = {"image": one["image"], "label": label, "boxes": []}
                mark = marks.setdefault(one["image"], blank)
                if mark["label"] != label:
                    raise PatchseekError(
                        f"image {one['image']} is both {mark['label']} and {label}"
                    )
                mark["boxes"] += [one["box"]] if "box" in one else []
        self._store(list(marks.values()))

    def unmark(self, images: Sources) -> None:
        self._store([one | {"label": None} for one in self._images.references(images)])

    def marks(self, label: Label | None = None) -> list[Mark]:
        return [Mark(**item) for item in self._http.pages(f"{self._path}/marks", label=label)]

    def results(
        self,
        limit: int | None = 16,
        outlines: bool = True,
        fold: bool = False,
        **filters: Unpack[Filters],
    ) -> Results:
        """The best unmarked images; all of them with `limit=None`.

        `fold` puts copies and bursts into the `similar` of the best among them.
        """
        query = {"outline": outlines, "fold": fold, **filters}
        items = self._http.pages(f"{self._path}/results", limit, **query)
        return Results((Result(**item) for item in items), self._images)

    def sample(self, size: int = 100) -> list[Image]:
        """Draw this many more for `estimate`, and give all that still need a mark."""
        self._http.post(f"{self._path}/sample", size=size)
        return [Image(**item) for item in self._http.pages(f"{self._path}/sample", pending=True)]

    def estimate(self) -> Estimate:
        """How many matches are left, once the sample is marked."""
        return Estimate(**self._http.get(f"{self._path}/estimate"))

    def use(
        self,
        generator: str | None = None,
        learner: str | None = None,
        generator_options: dict[str, Any] | None = None,
        learner_options: dict[str, Any] | None = None,
    ) -> None:
        """Switch to another of the collection's indexes, or another learner. Marks stay."""
        change = {
            "generator": generator,
            "learner": learner,
            "generator_options": generator_options,
            "learner_options": learner_options,
        }
        self.info = SessionInfo(**self._http.call("PATCH", self._path, json=change))

    def export(
        self,
        file: str | Path,
        format: Format = "csv",
        content: Content | None = None,
        top: int | None = None,
        cutoff: bool = False,
        with_images: bool = False,
    ) -> None:
        """By default the marks; with `top` or `cutoff`, that much of the ranking too."""
        query = {"format": format, "content": content, "top": top}
        flags = {"cutoff": cutoff or None, "with_images": with_images or None}
        with saving(file) as target:
            self._http.download(f"{self._path}/export", target, **query, **flags)

    def import_marks(self, file: str | Path) -> int:
        """Read a CSV file, and say how many marks it held."""
        stored = self._http.upload(f"{self._path}/marks/import", file)["stored"]
        self.info = SessionInfo(**self._http.get(self._path))
        return stored

    def save_concept(self, name: str | None = None) -> Concept:
        return Concept(**self._http.post("/concepts", session=self.id, name=name))

    def delete(self) -> None:
        self._http.call("DELETE", self._path)

    def _store(self, marks: list[dict[str, Any]]) -> None:
        if marks:
            self._http.post(f"{self._path}/marks", marks=marks)
            self.info = SessionInfo(**self._http.get(self._path))
