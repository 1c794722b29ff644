"""What the gateway and the workers say to each other. Arrays travel by key, not by value."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import starmap
from typing import Any, Literal, NamedTuple

import msgpack
from pydantic import BaseModel

Box = tuple[float, float, float, float]
Stage = Literal["segment", "describe", "merge", "prepare", "rank"]


class PluginSpec(BaseModel):
    name: str
    version: str
    options: dict[str, Any]
    fingerprint: str


def queue_name(stage: Stage, plugin: tuple[str, str] | None = None, urgent: bool = False) -> str:
    """A queue per plugin name and version: a worker never sees work for a plugin that it lacks.

    Workers read their queues in alphabetical order, so "asap" goes ahead of "bulk".
    """
    return ".".join(["asap" if urgent else "bulk", stage, *(plugin or ())])


class ImageTask(BaseModel):
    """One bag to make, from `blob` or else from `file`, of the whole image or of `box`."""

    digest: str
    path: str = ""
    file: bytes | None = None
    stamp: str | None = None
    blob: str | None = None
    box: Box | None = None
    needs_previews: bool = False


class Facts(BaseModel):
    width: int
    height: int
    orientation: int
    pixel_digest: str
    taken: str | None
    camera: str | None
    glimpse: bytes | None = None


class Outcome(BaseModel):
    """`unseen`: this worker does not find the file as the gateway described it."""

    facts: Facts | None = None
    error: str | None = None
    unseen: bool = False


class BatchRequest(BaseModel):
    """For both stages. Without a generator, segmentation only reads files and makes previews."""

    generator: PluginSpec | None
    images: list[ImageTask]
    working: str
    shard: str
    seconds_per_image: float


class Segmented(BaseModel):
    outcomes: list[Outcome]
    seconds: float


class Described(BaseModel):
    """`stored` lists the batch positions in the shard's order. `shape` names the vector lengths."""

    stored: list[int]
    errors: list[tuple[int, str]]
    shape: str | None
    seconds: float


class MergeRequest(BaseModel):
    shards: list[str]
    output: str


class Manifest(BaseModel):
    """One version of an index: the first `rows` bags of `shards`, as one learner prepared them."""

    index: int
    metric: Literal["cosine", "euclidean"]
    shards: list[str]
    rows: int
    learner: PluginSpec
    prepared: str | None = None


class PrepareRequest(BaseModel):
    """The manifest's `prepared`, if any, is the earlier result to extend."""

    manifest: Manifest
    output: str
    seconds: float


# A row of the index, or a shard's key and a position in it.
BagRef = int | tuple[str, int]


class Lesson(NamedTuple):
    bag: BagRef
    positive: bool
    drawn: Sequence[tuple[Box, BagRef]] = ()


class Ranking(BaseModel):
    """All that an order depends on, so that any learner worker gives the same one.

    Shown are the rows set in the packed bits `only` (all, if it is None) and not in `hidden`.
    There may be thousands of lessons, so they are packed once and unpacked only to be fitted.
    """

    token: str
    manifest: Manifest
    packed_lessons: bytes
    hidden: list[int]
    only: bytes | None
    seconds: float

    @property
    def lessons(self) -> list[Lesson]:
        return list(starmap(Lesson, msgpack.unpackb(self.packed_lessons, use_list=False)))


class OrderRequest(BaseModel):
    ranking: Ranking
    offset: int = 0
    limit: int = 0


class Order(BaseModel):
    """`rows` holds little-endian 32-bit integers, best first."""

    total: int
    rows: bytes


class VarietyRequest(BaseModel):
    manifest: Manifest
    rows: list[int]


class PageRequest(OrderRequest):
    """With `rows`, it is about those rows and not about a stretch of the ranking."""

    rows: list[int] | None = None
    outlines: bool = False


Outline = list[list[tuple[float, float]]]


class Page(BaseModel):
    total: int
    rows: list[int]
    scores: list[float]
    boxes: list[Box]
    outlines: list[Outline] | None = None


class LocateRequest(BaseModel):
    ranking: Ranking
    bag: BagRef


class Located(BaseModel):
    box: Box
    outline: Outline
    heat: list[list[float]]


class Done(BaseModel):
    pass


class Failure(BaseModel):
    """`setup` is no fault of the input: a missing model, a full disk, a mismatched worker."""

    kind: Literal["plugin", "crash", "timeout", "setup"]
    message: str


class Heartbeat(BaseModel):
    name: str
    kind: str
    processes: int
    queues: list[str]
    plugins: dict[str, str]
    problems: list[str]
    jobs: list[str] = []
