"""What the gateway replies. Boxes are (x0, y0, x1, y1) in pixels of the upright image."""

from __future__ import annotations

import datetime
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import unquote_to_bytes

from pydantic import BaseModel, ConfigDict, Field

if TYPE_CHECKING:
    from patchseek.bags import Array

PixelBox = tuple[float, float, float, float]
Label = Literal["yes", "no", "unsure"]


class Record(BaseModel):
    # Fields that a newer gateway adds are kept. Validators are built on first use.
    model_config = ConfigDict(extra="allow", defer_build=True)


class Image(Record):
    id: str
    paths: list[str]
    name: str | None
    location: str | None
    width: int
    height: int
    taken: str | None
    camera: str | None

    @property
    def file(self) -> Path | None:
        """Its exact path on the gateway's machine. An upload has none."""
        if self.location is None:
            return None
        return Path(os.fsdecode(unquote_to_bytes(self.location.removeprefix("file://"))))


class Result(Image):
    score: float
    box: PixelBox
    outline: list[list[tuple[float, float]]] | None = None
    similar: list[Result] = Field(default_factory=list)


class Mark(Image):
    label: Label
    boxes: list[PixelBox]


class Progress(Record):
    """One index. `notice` says what holds the work up, if anything does."""

    id: str
    generator: str
    generator_version: str
    generator_options: dict[str, Any]
    state: Literal["indexing", "ready"]
    found: int
    indexed: int
    skipped: int
    failed: int
    waiting: int
    rate: float
    seconds_left: int | None
    notice: str | None


class Status(Progress):
    """A collection. Its own figures are those of its default index."""

    name: str
    folder: str
    online: bool
    indexes: list[Progress]


class Problem(Record):
    path: str
    state: Literal["skipped", "failed"]
    reason: str


class SessionInfo(Record):
    id: str
    name: str
    collection: str
    generator: str
    learner: str
    examples: list[Mark]
    counts: dict[Label, int]
    updated: datetime.datetime


class Left(Record):
    estimate: int
    low: int
    high: int
    confidence: float


class Cutoff(Record):
    count: int
    precision: float
    recall: float


class Estimate(Record):
    """`left` counts the matches that have no mark, and `cutoff` says where to end the ranking."""

    state: Literal["none", "marking", "ready"]
    found: int
    pending: int
    left: Left | None
    cutoff: Cutoff | None


class Concept(Record):
    id: str
    name: str
    generator: str
    collections: list[str]


class PluginInfo(Record):
    name: str
    kind: Literal["generator", "learner"]
    version: str
    description: str
    options: dict[str, Any]


class PluginList(Record):
    items: list[PluginInfo]
    problems: list[str]


@dataclass(frozen=True)
class Bags:
    """Image i owns `instances[offsets[i]:offsets[i + 1]]`, as many `boxes`, and `whole[i]`."""

    ids: Array
    paths: Array
    offsets: Array
    instances: Array
    boxes: Array
    whole: Array
    generator: dict[str, Any]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: int) -> Array:
        """One image's instances."""
        row = range(len(self))[row]
        return self.instances[self.offsets[row] : self.offsets[row + 1]]
