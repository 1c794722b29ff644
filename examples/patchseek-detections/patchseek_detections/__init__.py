"""A generator whose regions are boxes from a COCO or MegaDetector file."""

from __future__ import annotations

import hashlib
import json
import math
import posixpath
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import Field, ValidationError, field_validator

from patchseek import Bag, Generator, PatchseekError, Picture, PluginOptions, Regions, hookimpl
from patchseek.stock import Network
from patchseek_detections.files import Listed, normalised, parse


class Detections(Generator):
    """Boxes from a COCO or MegaDetector file, each described by the network from its own crop."""

    name = "detections"
    version = "1"
    metric = "cosine"

    class Options(PluginOptions):
        file: Path = Field(description="The absolute path of a COCO or MegaDetector .json file.")
        min_confidence: float = Field(default=0.2, ge=0, le=1, description="Leave out the rest.")
        max_boxes: int = Field(default=16, ge=1, le=256, description="The most for one image.")
        strip: str = Field(default="", description="A folder to take off the file's paths.")
        prepend: str = Field(default="", description="A folder to put before the file's paths.")

        @field_validator("file")
        @classmethod
        def _same_for_every_service(cls, file: Path) -> Path:
            if not file.is_absolute() or file.suffix.lower() != ".json":
                raise ValueError("give the absolute path of a .json file")
            return file

    @property
    def working_size(self) -> int:
        return 1024  # Small boxes need their pixels.

    def fetch(self) -> None:
        self._network.fetch()
        _ = self._images  # A bad file then stops the start, and does not fail every image.

    def model_fingerprint(self) -> str:
        return f"{self._network.fingerprint()} {hashlib.sha256(self._content).hexdigest()}"

    def segment(self, picture: Picture) -> Regions:
        ranked = sorted(self._entry(picture).boxes, reverse=True)[: self.options.max_boxes]
        boxes = [box for confidence, box in ranked if confidence >= self.options.min_confidence]
        return Regions(boxes=np.array(boxes or [(0, 0, 1, 1)], np.float32))

    def describe(self, picture: Picture, regions: Regions) -> Bag:
        # With no `whole`, an image's vector is the mean of its boxes, free of the background.
        vectors = [self._network.encode(picture.crop(box).pixels)[0] for box in regions.boxes]
        return Bag(np.array(vectors, np.float16), regions.boxes)

    @cached_property
    def _network(self) -> Network:
        return Network()

    @cached_property
    def _content(self) -> bytes:
        try:
            return self.options.file.read_bytes()
        except OSError as error:
            raise PatchseekError(f"cannot read {self.options.file}: {error.strerror}") from None

    @cached_property
    def _images(self) -> dict[str, dict[str, Listed]]:
        """By file name, then by path within the collection."""
        try:
            listed = parse(json.loads(self._content))
        except ValidationError as error:
            fault = error.errors()[0]
            raise PatchseekError(
                f"{self.options.file} is not a valid COCO or MegaDetector file: "
                f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"
            ) from None
        except ValueError as error:
            raise PatchseekError(f"{self.options.file} is not JSON: {error}") from None
        images: dict[str, dict[str, Listed]] = defaultdict(dict)
        strip = normalised(self.options.strip).rstrip("/") + "/"
        for given, entry in listed.items():
            path = normalised(given)
            path = path.removeprefix(strip) if self.options.strip else path
            path = normalised(posixpath.join(self.options.prepend, path))
            images[posixpath.basename(path)][path] = entry
        return dict(images)

    def _entry(self, picture: Picture) -> Listed:
        path = normalised(picture.path)
        namesakes = self._images.get(posixpath.basename(path), {})
        if path not in namesakes:
            for other in namesakes:
                if other.endswith(f"/{path}") or path.endswith(f"/{other}"):
                    longer, option = (
                        (other, "strip") if len(other) > len(path) else (path, "prepend")
                    )
                    folder = longer[: abs(len(other) - len(path))]
                    raise PatchseekError(f"it is listed as {other}: set {option}={folder}")
            return Listed()
        entry, (width, height) = namesakes[path], picture.full_size
        across, down = entry.size or (width, height)
        if not math.isclose(across / down, width / height, rel_tol=0.02):
            raise PatchseekError(
                f"it is listed as {across:g} x {down:g}, but is {width} x {height} when upright"
            )
        return entry


@hookimpl
def register_generators(register: Callable[[type[Generator]], None]) -> None:
    register(Detections)
