"""A collection's bags as an .npz file, written a few thousand at a time."""

from __future__ import annotations

import io
import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, func, select

from patchseek.bags import Array, BagSet, offsets_of
from patchseek.index import Index
from patchseek_gateway.browsing import Filters, searchable
from patchseek_gateway.catalogue.paths import shown
from patchseek_gateway.catalogue.tables import entries, files, images
from patchseek_gateway.exports.streaming import Member
from patchseek_gateway.plugins import generator_of

CHUNK = 1024


def bag_members(connection: Connection, index: Row, stored: Index) -> Iterator[Member]:
    """The connection's one view keeps all arrays in step."""

    def listed(*columns: Any) -> Iterator[Sequence[Row]]:
        query = searchable(index, Filters(), *columns).join_from(entries, images)
        return connection.execute(query.order_by(entries.c.row)).partitions(CHUNK)

    def bags() -> Iterator[BagSet]:
        return (stored.take(rows[start : start + CHUNK]) for start in range(0, len(rows), CHUNK))

    def pixel_boxes() -> Iterator[Array]:
        for chunk, sizes in zip(bags(), listed(images.c.width, images.c.height), strict=True):
            scales = np.tile([tuple(size) for size in sizes], 2)
            yield chunk.boxes * np.repeat(scales, np.diff(chunk.offsets), axis=0)

    def texts(name: str, values: Callable[[], Iterator[list[str]]]) -> Member:
        longest = max((len(text) for chunk in values() for text in chunk), default=1)
        return _array(name, f"<U{longest}", (len(rows),), values())

    rows = np.fromiter((row for chunk in listed(entries.c.row) for (row,) in chunk), np.int64)
    offsets = offsets_of(np.concatenate([np.diff(shard.offsets) for shard in stored.shards])[rows])
    first, regions = stored.shards[0], int(offsets[-1])
    its_files = (files.c.image == entries.c.image) & (files.c.collection + 0 == index.collection)
    path = select(func.min(files.c.path)).where(its_files).scalar_subquery()
    generator = json.dumps(generator_of(index).model_dump() | {"metric": index.metric})

    yield _array("generator", f"<U{len(generator)}", (), [generator])
    yield texts("ids", lambda: ([text for (text,) in chunk] for chunk in listed(images.c.id)))
    yield texts("paths", lambda: ([shown(name) for (name,) in chunk] for chunk in listed(path)))
    yield _array("offsets", "<i8", offsets.shape, [offsets])
    shape = (regions, first.instances.shape[1])
    yield _array("instances", first.instances.dtype.str, shape, (b.instances for b in bags()))
    yield _array("boxes", "<f4", (regions, 4), pixel_boxes())
    yield _array("whole", "<f4", (len(rows), first.whole.shape[1]), (b.whole for b in bags()))


def _array(name: str, dtype: str, shape: tuple[int, ...], chunks: Iterable[Any]) -> Member:
    header = io.BytesIO()
    description = {"descr": dtype, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, description)
    body = (np.asarray(chunk, dtype).tobytes() for chunk in chunks)
    return f"{name}.npy", itertools.chain([header.getvalue()], body)
