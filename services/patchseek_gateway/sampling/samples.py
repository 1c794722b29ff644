"""A session's sample in the catalogue. Its ranking is frozen, so later marks move no stratum."""

from __future__ import annotations

import time
from dataclasses import asdict
from itertools import takewhile
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, select, update

from patchseek.bags import Array
from patchseek_gateway.browsing import count_filed, describe_images, images_with
from patchseek_gateway.catalogue.tables import entries, marks, samples
from patchseek_gateway.limits import MAX_MARKS
from patchseek_gateway.refusals import Conflict
from patchseek_gateway.sampling import estimates
from patchseek_gateway.sampling.strata import draw_more

CODES = {"yes": estimates.YES, "no": estimates.NO, "unsure": estimates.UNSURE}


def find_sample(connection: Connection, session: Row) -> Row | None:
    return connection.execute(select(samples).where(samples.c.session == session.id)).first()


def keys_at(connection: Connection, index: Row, rows: Array) -> Array:
    """The image keys of these rows of an index."""
    stored = select(entries.c.image).where(entries.c["index"] == index.key, entries.c.row >= 0)
    return np.fromiter(connection.scalars(stored.order_by(entries.c.row)), "<i4")[rows]


def freeze(connection: Connection, session: Row, ranked: Array, filters: dict[str, Any]) -> None:
    if not len(ranked):
        raise Conflict("there is no unmarked image to draw a sample from")
    new = samples.insert().prefix_with("OR IGNORE")
    connection.execute(
        new.values(
            session=session.id,
            created=time.time(),
            filters=filters,
            batches=[],
            ranked=ranked.astype("<i4").tobytes(),
        )
    )


def extend(connection: Connection, session: Row, size: int) -> None:
    sample = find_sample(connection, session)
    if sample is None:
        raise Conflict("the sample has just been deleted: try again")
    drawn = _flat(sample.batches)
    if len(drawn) + size > MAX_MARKS:
        raise Conflict(f"a sample may hold {MAX_MARKS:,} images", "size")
    new = draw_more(len(_ranked(sample)), drawn, size, np.random.default_rng())
    if len(new):
        this = update(samples).where(samples.c.session == session.id)
        connection.execute(this.values(batches=[*sample.batches, new.tolist()]))


def replace_images(connection: Connection, successors: dict[int, int]) -> None:
    """By image key. A file whose tags were edited keeps its rank in every sample."""
    for sample in connection.execute(select(samples.c.session, samples.c.ranked)).all():
        ranked = _ranked(sample).copy()
        if len(ranks := np.flatnonzero(np.isin(ranked, list(successors)))):
            ranked[ranks] = [successors[key] for key in ranked[ranks].tolist()]
            this = update(samples).where(samples.c.session == sample.session)
            connection.execute(this.values(ranked=ranked.tobytes()))


def list_sample(
    connection: Connection, session: Row, pending: bool | None, offset: int, limit: int
) -> dict[str, Any]:
    sample, labels = find_sample(connection, session), _labels(connection, session)
    keys = _ranked(sample)[_flat(sample.batches)].tolist() if sample else []
    keys = [key for key in keys if pending in (None, key not in labels)]
    page = keys[offset : offset + limit]
    items = describe_images(connection, images_with(connection, page), session.collection)
    for key, item in zip(page, items, strict=True):
        item |= {"image": item["id"], "label": labels.get(key)}
    return {"items": items, "total": len(keys)}


def describe_estimate(connection: Connection, session: Row) -> dict[str, Any]:
    sample, labels = find_sample(connection, session), _labels(connection, session)
    matches = [key for key, label in labels.items() if label == "yes"]
    reply: dict[str, Any] = {
        "state": "none",
        "found": count_filed(connection, session.collection, matches),
    }
    if sample is None:
        return reply
    ranked, drawn = _ranked(sample), _flat(sample.batches)
    codes = np.full(len(ranked), estimates.UNMARKED, np.int8)
    for label, code in CODES.items():
        codes[np.isin(ranked, [key for key in labels if labels[key] == label])] = code
    pending = int((codes[drawn] == estimates.UNMARKED).sum())
    # People mark the matches first, so a half-marked batch would overstate them.
    whole = takewhile(lambda batch: (codes[batch] != estimates.UNMARKED).all(), sample.batches)
    if len(counted := _flat(list(whole))):
        left, cutoff = estimates.estimate(codes, counted)
        reply |= {"left": asdict(left), "cutoff": cutoff and asdict(cutoff)}
    return reply | {
        "state": "marking" if pending else "ready",
        "population": len(ranked),
        "sampled": len(drawn),
        "pending": pending,
        "marks_since": int((codes != estimates.UNMARKED).sum()) - (len(drawn) - pending),
        "filters": sample.filters,
    }


def keys_above_cutoff(connection: Connection, session: Row) -> Array:
    sample, described = find_sample(connection, session), describe_estimate(connection, session)
    if sample is None or "left" not in described:
        raise Conflict("there is none yet: draw a sample and mark all of it", "cutoff")
    if described["cutoff"] is None:
        raise Conflict("there is none, as the sample shows hardly any match left", "cutoff")
    return _ranked(sample)[: described["cutoff"]["rank"]]


def _labels(connection: Connection, session: Row) -> dict[int, str]:
    mine = select(marks.c.image, marks.c.label).where(marks.c.session == session.id)
    return {
        row.image: row.label for row in connection.execute(mine.order_by(marks.c.is_example.desc()))
    }


def _ranked(sample: Row) -> Array:
    return np.frombuffer(sample.ranked, "<i4")


def _flat(batches: list[list[int]]) -> Array:
    return np.array([rank for batch in batches for rank in batch], np.int64)
