"""The `segment` task."""

from __future__ import annotations

import os
import time
from pathlib import Path

from patchseek.bags import Regions
from patchseek.contract import check_regions
from patchseek.errors import PluginError, UnreadableImageError
from patchseek.generator import BOX_PICTURE_SIZE, Generator
from patchseek.glimpses import glimpse_of
from patchseek.messages import BatchRequest, Facts, ImageTask, Outcome, Segmented
from patchseek.picture import Picture
from patchseek.reading import Decoded, decode
from patchseek.stamps import is_intact
from patchseek.store import Store
from patchseek.worker import Role, Workshop, blamed_on, deadline
from patchseek.working import write_working
from patchseek_segmentation.previews import PREVIEW_SIZE, write_previews


def segment(workshop: Workshop, request: BatchRequest) -> Segmented:
    began = time.monotonic()
    generator = workshop.generator(request.generator, fetch=False) if request.generator else None
    outcomes, working = [], {}
    for position, task in enumerate(request.images):
        with deadline(request.seconds_per_image):
            outcome, item = _segment_one(workshop.store, generator, task)
        outcomes.append(outcome)
        if item:
            working[position] = item
    if working:
        write_working(workshop.store, request.working, working)
        workshop.store.release(request.working)
    return Segmented(outcomes=outcomes, seconds=time.monotonic() - began)


def _segment_one(
    store: Store, generator: Generator | None, task: ImageTask
) -> tuple[Outcome, tuple[Picture, Regions] | None]:
    size = BOX_PICTURE_SIZE if task.box else generator.working_size if generator else 0
    outcome = Outcome()
    try:
        decoded = _read(store, task, max(size, PREVIEW_SIZE))
        if decoded is None:
            return Outcome(unseen=True), None
        if task.needs_previews:
            write_previews(store, task.digest, decoded.image)
            outcome.facts = _facts_of(decoded)
        if generator is None:
            return outcome, None
        picture = decoded.picture(size, task.path)
        with blamed_on(generator):
            regions = Regions() if task.box else check_regions(generator.segment(picture))
        return outcome, (picture, regions)
    except (UnreadableImageError, PluginError) as error:
        outcome.error = str(error)
        return outcome, None


def _read(store: Store, task: ImageTask, size: int) -> Decoded | None:
    """None if the file is not the one that was hashed, either before or after reading it."""
    if task.blob:
        try:
            return decode(store.local_path(task.blob), size)
        finally:
            store.release(task.blob)
    file = Path(os.fsdecode(task.file or b""))
    try:
        decoded = decode(file, size) if is_intact(file, task.stamp) else None
    except UnreadableImageError:
        if is_intact(file, task.stamp):
            raise
        return None
    return decoded if is_intact(file, task.stamp) else None


def _facts_of(decoded: Decoded) -> Facts:
    return Facts(
        width=decoded.full_size[0],
        height=decoded.full_size[1],
        orientation=decoded.orientation,
        pixel_digest=decoded.pixel_digest,
        taken=decoded.taken,
        camera=decoded.camera,
        glimpse=glimpse_of(decoded.image),
    )


ROLES = [
    Role("segmentation", "segment", "generator", {"segment": (BatchRequest, segment)}, "segment")
]
