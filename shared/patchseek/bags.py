"""An image as a bag of regions, and many bags as flat arrays.

Inside a plugin a box is (x0, y0, x1, y1) in fractions of the upright image's width and height.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Box = tuple[float, float, float, float]
WHOLE_IMAGE: Box = (0.0, 0.0, 1.0, 1.0)


def boxes_of_labels(labels: Array, count: int) -> Array:
    """The box around each label below `count`; the whole image for a label that is absent."""
    height, width = labels.shape
    # The extra last row takes the pixels labelled -1.
    in_row = np.zeros((count + 1, height), bool)
    in_column = np.zeros((count + 1, width), bool)
    in_row[labels, np.arange(height)[:, None]] = True
    in_column[labels, np.arange(width)] = True
    starts = [in_column.argmax(1) / width, in_row.argmax(1) / height]
    ends = [1 - in_column[:, ::-1].argmax(1) / width, 1 - in_row[:, ::-1].argmax(1) / height]
    return np.stack(starts + ends, axis=1)[:count].astype(np.float32)


@dataclass(frozen=True)
class Regions:
    """What `Generator.segment` hands to `Generator.describe`.

    boxes: (regions, 4). labels: (height, width) integers at any resolution, where value i belongs
    to region i and -1 to none. extra: anything else that `describe` needs, as one numeric array.
    """

    boxes: Array | None = None
    labels: Array | None = None
    extra: Array | None = None


@dataclass(frozen=True)
class Bag:
    """One image, described.

    instances: (regions, dimensions), stored as float16 if given so and otherwise as float32.
    boxes: (regions, 4); by default taken from `labels`, or else the whole image.
    labels: a small (height, width) map from pixel to instance, -1 for none. It gives outlines.
    whole: a vector for the whole image, of any length; by default the mean of the instances.
    """

    instances: Array
    boxes: Array | None = None
    labels: Array | None = None
    whole: Array | None = None

    def region_boxes(self) -> Array:
        if self.boxes is not None:
            return np.asarray(self.boxes, np.float32)
        if self.labels is not None:
            return boxes_of_labels(self.labels, len(self.instances))
        return np.tile(np.array(WHOLE_IMAGE, np.float32), (len(self.instances), 1))

    def whole_vector(self) -> Array:
        if self.whole is None:
            return np.asarray(self.instances.mean(axis=0, dtype=np.float32))
        return np.asarray(self.whole, np.float32)


def offsets_of(counts: Sequence[int] | Array) -> Array:
    """Where each run starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def gather_runs(offsets: Array, rows: Array) -> tuple[Array, Array]:
    """The positions of the runs `rows` in a flat array, and their offsets once taken."""
    counts = offsets[rows + 1] - offsets[rows]
    taken = offsets_of(counts)
    return np.repeat(offsets[rows] - taken[:-1], counts) + np.arange(taken[-1]), taken


@dataclass(frozen=True)
class BagSet:
    """Bags side by side: bag i owns `instances[offsets[i]:offsets[i + 1]]`, and as many boxes."""

    instances: Array
    offsets: Array
    boxes: Array
    whole: Array
    labels: Array
    label_offsets: Array
    label_widths: Array

    @classmethod
    def of(cls, bags: Sequence[Bag]) -> BagSet:
        dtype = np.float16 if bags[0].instances.dtype == np.float16 else np.float32
        maps = [np.empty((0, 0), int) if bag.labels is None else bag.labels for bag in bags]
        counts = [len(bag.instances) for bag in bags]
        label_type = np.min_scalar_type(-max(counts))
        return cls(
            instances=np.concatenate([bag.instances for bag in bags], dtype=dtype),
            offsets=offsets_of(counts),
            boxes=np.concatenate([bag.region_boxes() for bag in bags]),
            whole=np.stack([bag.whole_vector() for bag in bags]),
            labels=np.concatenate([labels.ravel() for labels in maps]).astype(label_type),
            label_offsets=offsets_of([labels.size for labels in maps]),
            label_widths=np.array([labels.shape[1] for labels in maps], np.int32),
        )

    @classmethod
    def join(cls, parts: Sequence[BagSet]) -> BagSet:
        if len(parts) == 1:
            return parts[0]

        def joined(name: str) -> Array:
            columns = [getattr(part, name) for part in parts]
            if name.endswith("offsets"):
                return offsets_of(np.concatenate([np.diff(column) for column in columns]))
            return np.concatenate(columns)

        return cls(**{field.name: joined(field.name) for field in fields(cls)})

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Bag:
        """One bag, with float32 instances and with its boxes and whole vector filled in."""
        run = slice(self.offsets[row], self.offsets[row + 1])
        instances = np.asarray(self.instances[run], np.float32)
        return Bag(instances, self.boxes[run], self.labels_of(row), self.whole[row])

    def labels_of(self, row: int) -> Array | None:
        labels = self.labels[self.label_offsets[row] : self.label_offsets[row + 1]]
        return labels.reshape(-1, self.label_widths[row]) if labels.size else None

    def __iter__(self) -> Iterator[Bag]:
        return map(self.__getitem__, range(len(self)))

    def take(self, rows: Array) -> BagSet:
        """A copy of these bags, in this order."""
        regions, offsets = gather_runs(self.offsets, rows)
        pixels, label_offsets = gather_runs(self.label_offsets, rows)
        return BagSet(
            self.instances[regions],
            offsets,
            self.boxes[regions],
            self.whole[rows],
            self.labels[pixels],
            label_offsets,
            self.label_widths[rows],
        )

    def between(self, start: int, stop: int) -> BagSet:
        """A view of the bags from `start` up to `stop`."""
        offsets = self.offsets[start : stop + 1]
        label_offsets = self.label_offsets[start : stop + 1]
        return BagSet(
            self.instances[offsets[0] : offsets[-1]],
            offsets - offsets[0],
            self.boxes[offsets[0] : offsets[-1]],
            self.whole[start:stop],
            self.labels[label_offsets[0] : label_offsets[-1]],
            label_offsets - label_offsets[0],
            self.label_widths[start:stop],
        )

    def best(self, values: Array) -> Array:
        """Each bag's highest value, given one value per instance."""
        return np.maximum.reduceat(values, self.offsets[:-1])

    def winners(self, values: Array) -> Array:
        """Each bag's first instance with its highest value, as a position in `instances`."""
        is_best = values == np.repeat(self.best(values), np.diff(self.offsets))
        positions = np.where(is_best, np.arange(len(values)), len(values) - 1)
        return np.minimum.reduceat(positions, self.offsets[:-1])
