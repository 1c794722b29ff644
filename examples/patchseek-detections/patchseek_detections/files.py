"""Reads COCO and MegaDetector files."""

from __future__ import annotations

import posixpath
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BaseModel, Field, FiniteFloat, field_validator

from patchseek import Box

Rectangle = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
Side = Annotated[FiniteFloat, Field(gt=0)]


@dataclass
class Listed:
    """One image: its confidences and boxes, in fractions, and its size if the file gives one."""

    size: tuple[float, float] | None = None
    boxes: list[tuple[float, Box]] = field(default_factory=list)

    def add(self, confidence: float, rectangle: Rectangle) -> None:
        x, y, width, height = rectangle
        across, down = self.size or (1, 1)
        corners = x / across, y / down, (x + width) / across, (y + height) / down
        x0, y0, x1, y1 = (min(max(value, 0.0), 1.0) for value in corners)
        if min(x1 - x0, y1 - y0) > 1e-5:
            self.boxes.append((confidence, (x0, y0, x1, y1)))


class CocoImage(BaseModel):
    id: int | str
    file_name: str
    width: Side
    height: Side


class CocoAnnotation(BaseModel):
    image_id: int | str
    bbox: Rectangle | None = None
    score: FiniteFloat = 1

    @field_validator("bbox", mode="before")
    @classmethod
    def _may_be_empty(cls, bbox: object) -> object:
        """COCO Camera Traps files also label whole images."""
        return None if bbox == [] else bbox


class Coco(BaseModel):
    images: list[CocoImage]
    annotations: list[CocoAnnotation]

    @field_validator("annotations")
    @classmethod
    def _in_pixels(cls, annotations: list[CocoAnnotation]) -> list[CocoAnnotation]:
        if 0 < max((max(one.bbox) for one in annotations if one.bbox), default=0) <= 1:
            raise ValueError("its boxes are fractions, and COCO's are in pixels")
        return annotations

    def listed(self) -> dict[str, Listed]:
        by_id = {str(image.id): Listed((image.width, image.height)) for image in self.images}
        for annotation in self.annotations:
            if annotation.bbox and (image := by_id.get(str(annotation.image_id))):
                image.add(annotation.score, annotation.bbox)
        return {image.file_name: by_id[str(image.id)] for image in self.images}


class Detection(BaseModel):
    conf: FiniteFloat
    bbox: Rectangle

    @field_validator("bbox")
    @classmethod
    def _in_fractions(cls, bbox: Rectangle) -> Rectangle:
        if max(bbox) > 2:  # A box may overhang the image a little.
            raise ValueError("it is in pixels, and MegaDetector's boxes are fractions")
        return bbox


class DetectedImage(BaseModel):
    file: str
    # None where the detector could not read the image.
    detections: list[Detection] | None = None


class MegaDetector(BaseModel):
    images: list[DetectedImage] = Field(min_length=1)

    def listed(self) -> dict[str, Listed]:
        found: dict[str, Listed] = defaultdict(Listed)
        for image in self.images:
            entry = found[image.file]
            for detection in image.detections or ():
                entry.add(detection.conf, detection.bbox)
        return found


def parse(document: object) -> dict[str, Listed]:
    is_coco = isinstance(document, dict) and "annotations" in document
    return (Coco if is_coco else MegaDetector).model_validate(document).listed()


def normalised(path: str) -> str:
    """Alike whether it was written on Windows, macOS or Linux."""
    return posixpath.normpath(unicodedata.normalize("NFC", path).replace("\\", "/"))
