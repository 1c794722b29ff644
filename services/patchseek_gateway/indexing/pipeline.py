"""Takes one batch of images through segmentation and features."""

from __future__ import annotations

import logging
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from sqlalchemy import Connection, Row, bindparam, update

from patchseek.messages import (
    BatchRequest,
    Box,
    Described,
    Facts,
    ImageTask,
    PluginSpec,
    Segmented,
)
from patchseek.store import Store, preview_key
from patchseek_gateway.bus import Bus
from patchseek_gateway.catalogue.tables import images
from patchseek_gateway.originals import Original

log = logging.getLogger("patchseek.pipeline")
_RECORD = update(images).where(images.c.key == bindparam("which"))


@dataclass(frozen=True)
class Item:
    """An image to describe. One whose file is gone is described from its preview."""

    image: Row
    original: Original | None
    box: Box | None = None


@dataclass
class Batch:
    """By position in the request. An item in neither `stored` nor `errors` changed on disk."""

    shard: str
    stored: list[int] = field(default_factory=list)
    errors: dict[int, str] = field(default_factory=dict)
    facts: dict[int, Facts] = field(default_factory=dict)
    shape: str | None = None
    seconds: float = 0


class Pipeline:
    def __init__(self, bus: Bus, store: Store, seconds_per_image: float) -> None:
        self._bus, self._store, self._seconds_per_image = bus, store, seconds_per_image
        self._workers_see_files = True
        # Blobs whose key contains one of these are in use, though the catalogue lacks them.
        self.live_jobs: set[str] = set()

    @contextmanager
    def job(self) -> Iterator[str]:
        """A name for new blobs, which keeps them from the sweeper until the block ends."""
        name = uuid.uuid4().hex
        self.live_jobs.add(name)
        try:
            yield name
        finally:
            self.live_jobs.discard(name)

    def run(
        self, job: str, generator: PluginSpec | None, items: Sequence[Item], urgent: bool
    ) -> Batch:
        request = BatchRequest(
            generator=generator,
            images=[],
            working=f"work/{job}",
            shard=f"bags/{job}",
            seconds_per_image=self._seconds_per_image,
        )
        temporary = [request.working]
        try:
            segmented = self._segment(request, items, urgent, temporary)
            outcomes = list(enumerate(segmented.outcomes))
            batch = Batch(request.shard, seconds=segmented.seconds)
            batch.errors = {i: outcome.error for i, outcome in outcomes if outcome.error}
            batch.facts = {i: outcome.facts for i, outcome in outcomes if outcome.facts}
            if generator and any(not (o.error or o.unseen) for _, o in outcomes):
                described = self._bus.call("describe", generator, request, Described, urgent=urgent)
                batch.stored, batch.shape = described.stored, described.shape
                batch.errors |= dict(described.errors)
                batch.seconds += described.seconds
            return batch
        finally:
            for key in temporary:
                with suppress(OSError):  # The sweeper gets it later.
                    self._store.delete(key)

    def _segment(
        self, request: BatchRequest, items: Sequence[Item], urgent: bool, temporary: list[str]
    ) -> Segmented:
        while True:
            staged = not self._workers_see_files
            request.images = [
                self._task(item, f"{request.working}-{position}", staged, temporary)
                for position, item in enumerate(items)
            ]
            reply = self._bus.call("segment", request.generator, request, Segmented, urgent=urgent)
            unseen = [
                item.original
                for item, outcome in zip(items, reply.outcomes, strict=True)
                if outcome.unseen and item.original
            ]
            if staged or not any(original.is_intact() for original in unseen):
                return reply
            log.info("a worker cannot see the image folder, so originals go through the store")
            self._workers_see_files = False

    def _task(self, item: Item, key: str, staged: bool, temporary: list[str]) -> ImageTask:
        image, original = item.image, item.original
        task = ImageTask(digest=image.digest, box=item.box)
        if original is None:
            task.blob = preview_key(image.digest, "preview")
            return task
        task.needs_previews = image.width is None or not all(
            self._store.has(preview_key(image.digest, size)) for size in ("thumbnail", "preview")
        )
        task.file, task.stamp = original.file, original.stamp
        # An upload's name is no path, and a generator must not take it for its namesake.
        task.path = original.path if original.stamp else ""
        if (staged or original.stamp is None) and original.is_intact():
            temporary.append(key)
            self._store.put_file(key, original.local)
            task.blob = key if original.is_intact() else None
        return task


def record_facts(connection: Connection, items: Sequence[Item], batch: Batch) -> None:
    if batch.facts:
        learned = [{"which": items[i].image.key, **vars(f)} for i, f in batch.facts.items()]
        connection.execute(_RECORD, learned)
