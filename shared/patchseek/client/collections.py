"""A folder of images and its indexes."""

from __future__ import annotations

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Unpack

from patchseek.client.images import Images, Sources
from patchseek.client.records import Bags, Concept, Image, Problem, Progress, Status
from patchseek.client.saving import saving
from patchseek.client.sessions import Filters, Session
from patchseek.client.transport import Transport, segment
from patchseek.errors import PatchseekError

Options = dict[str, Any]
QUICKEST_POLL_SECONDS, SLOWEST_POLL_SECONDS = 0.02, 0.25


class Collection:
    def __init__(self, http: Transport, name: str) -> None:
        self.name = name
        self._http, self._path = http, f"/collections/{segment(name)}"

    def __repr__(self) -> str:
        return f"<Collection {self.name}>"

    def status(self) -> Status:
        return Status(**self._http.get(self._path))

    def scan(self) -> None:
        """Look for changed files now."""
        self._http.post(f"{self._path}/scan")

    def retry(self) -> None:
        """Try the failed images again."""
        self._http.post(f"{self._path}/retry")

    def wait(
        self,
        index: Progress | None = None,
        watch: Callable[[Progress], None] | None = None,
        patience: float = 30,
    ) -> Progress:
        """Until an index is ready; by default the default one. `watch` sees each step.

        It gives up once something has held the work up for `patience` seconds.
        """
        began = moved = time.monotonic()
        waiting = None
        while True:
            fitting = (i for i in self.status().indexes if index is None or i.id == index.id)
            if (progress := next(fitting, None)) is None:
                raise PatchseekError("the index has been dropped")
            if watch:
                watch(progress)
            if progress.state == "ready":
                return progress
            now = time.monotonic()
            if progress.notice is None or progress.waiting != waiting:
                moved, waiting = now, progress.waiting
            elif now - moved > patience:
                raise PatchseekError(f"indexing cannot go on: {progress.notice}")
            time.sleep(min(QUICKEST_POLL_SECONDS + (now - began) / 20, SLOWEST_POLL_SECONDS))

    def add_index(
        self, generator: str, options: Options | None = None, default: bool = False
    ) -> Progress:
        """Start building it, unless it is there already."""
        body = {"generator": generator, "generator_options": options or {}, "default": default}
        reply = self._http.post(f"{self._path}/indexes", **body)
        return next(index for index in Status(**reply).indexes if index.id == reply["index"])

    def drop_index(self, index: Progress | str) -> None:
        """One index, or all those of a generator by its name. Marks are kept."""
        which = index if isinstance(index, str) else index.id
        self._http.call("DELETE", f"{self._path}/indexes/{segment(which)}")

    def images(self, limit: int | None = None, **filters: Unpack[Filters]) -> list[Image]:
        items = self._http.pages(f"{self._path}/images", limit, **filters)
        return [Image(**item) for item in items]

    def upload(self, file: str | Path) -> Image:
        """Add an image. It is kept in the data folder, and the collection's is not written to."""
        return Image(**self._http.upload(f"{self._path}/images", file))

    def problems(self, generator: str | None = None, limit: int | None = None) -> list[Problem]:
        """The files that failed, then those that were skipped."""
        items = self._http.pages(f"{self._path}/problems", limit, generator=generator)
        return [Problem(**item) for item in items]

    def search(
        self,
        like: Sources = (),
        unlike: Sources = (),
        *,
        concept: Concept | None = None,
        name: str | None = None,
        generator: str | None = None,
        generator_options: Options | None = None,
        learner: str | None = None,
        learner_options: Options | None = None,
    ) -> Session:
        """Start a session. It stays on the gateway, and in the page, until it is deleted."""
        images = Images(self._http)
        examples = images.references(like)
        described = self._http.post(
            "/sessions",
            collection=self.name,
            examples=examples or None,
            concept=concept and concept.id,
            name=name,
            generator=generator,
            generator_options=generator_options,
            learner=learner,
            learner_options=learner_options,
        )
        session = Session(self._http, described)
        try:
            session.mark(no=unlike)
        except PatchseekError:
            session.delete()
            raise
        return session

    def export_bags(self, file: str | Path, generator: str | None = None) -> None:
        """Write an .npz file with the fields of Bags."""
        with saving(file) as target:
            self._http.download(f"{self._path}/bags", target, generator=generator)

    def bags(self, generator: str | None = None) -> Bags:
        import numpy as np

        with tempfile.TemporaryDirectory(prefix="patchseek-") as folder:
            self.export_bags(file := Path(folder, "bags.npz"), generator)
            with np.load(file) as stored:
                names = ("ids", "paths", "offsets", "instances", "boxes", "whole")
                arrays = {name: stored[name] for name in names}
                return Bags(**arrays, generator=json.loads(stored["generator"].item()))
