"""Examples and marks: the user's own work. Boxes here are in pixels of the upright image."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select
from sqlalchemy.dialects.sqlite import insert

from patchseek_gateway.browsing import describe_images
from patchseek_gateway.catalogue.database import among
from patchseek_gateway.catalogue.tables import images, marks
from patchseek_gateway.refusals import Invalid

# Boxes from other tools often overshoot the edge a little.
EDGE_SLACK_SHARE, EDGE_SLACK_PIXELS = 0.02, 2

_MINE = (marks.c.session == bindparam("mine")) & (marks.c.is_example == bindparam("examples"))
_SIZES = select(images.c.id, images.c.key, images.c.width, images.c.height).where(
    among(images.c.id, "ids"), images.c.width.is_not(None)
)
_ENDS = select(func.max(marks.c.round), func.max(marks.c.position)).where(_MINE)
_WITHDRAW = marks.delete().where(_MINE, among(marks.c.image, "keys"))
_STORE = insert(marks).on_conflict_do_update(
    marks.primary_key, set_={name: insert(marks).excluded[name] for name in ("label", "boxes")}
)


@dataclass(frozen=True)
class Mark:
    """A label of None withdraws the mark."""

    image: str
    label: str | None
    boxes: Sequence[Sequence[float]] = ()


def store_marks(
    connection: Connection,
    session: str,
    given: Sequence[Mark],
    examples: bool = False,
    round_: int | None = None,
) -> None:
    """Store all or none, by default as a new round. An image's later mark replaces its earlier."""
    field = "examples" if examples else "marks"
    found = connection.execute(_SIZES, {"ids": [mark.image for mark in given]}).all()
    known, mine = {image[0]: image for image in found}, {"mine": session, "examples": examples}
    last_round, last_position = connection.execute(_ENDS, mine).one()
    latest: dict[int, dict[str, Any]] = {}
    for position, mark in enumerate(given):
        if mark.image not in known:
            raise Invalid(f"no image has the id {mark.image!r}", f"{field}.{position}.image")
        image = known[mark.image]
        boxes = [fitted_box(box, image, f"{field}.{position}.box") for box in mark.boxes]
        if examples and image.key in latest:  # Two boxes on one example are both meant.
            boxes = (latest[image.key]["boxes"] or []) + boxes
        latest[image.key] = {
            "session": session,
            "is_example": examples,
            "image": image.key,
            "label": mark.label,
            "boxes": boxes or None,
            "round": 1 + (last_round or 0) if round_ is None else round_,
            "position": position + 1 + (last_position or 0),
        }
    if withdrawn := [key for key, row in latest.items() if row["label"] is None]:
        connection.execute(_WITHDRAW, mine | {"keys": withdrawn})
    if kept := [row for row in latest.values() if row["label"] is not None]:
        connection.execute(_STORE, kept)


def fitted_box(box: Sequence[float], image: Row, field: str) -> list[float]:
    limits = (image.width, image.height) * 2
    inside = [min(max(value, 0), limit) for value, limit in zip(box, limits, strict=True)]
    if any(
        abs(value - kept) > EDGE_SLACK_PIXELS + EDGE_SLACK_SHARE * limit
        for value, kept, limit in zip(box, inside, limits, strict=True)
    ):
        raise Invalid(
            f"it must lie within the image's {image.width} x {image.height} pixels", field
        )
    if inside[2] - inside[0] < 1 or inside[3] - inside[1] < 1:
        raise Invalid("it must be [x0, y0, x1, y1] in pixels, at least one wide and high", field)
    return inside


def list_marks(
    connection: Connection,
    session: Row,
    examples: bool = False,
    label: str | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> dict[str, Any]:
    """In the order in which they were first made."""
    chosen = [marks.c.session == session.id, marks.c.is_example == examples]
    if label:
        chosen.append(marks.c.label == label)
    query = select(images, marks.c.label, marks.c.boxes, marks.c.round).join(marks).where(*chosen)
    query = query.order_by(marks.c.round, marks.c.position, images.c.key)
    rows = connection.execute(query.offset(offset).limit(limit)).all()
    items = [
        image
        | {
            "image": row.id,
            "label": row.label,
            "box": row.boxes[0] if row.boxes else None,
            "boxes": row.boxes or [],
            "round": row.round,
        }
        for row, image in zip(
            rows, describe_images(connection, rows, session.collection), strict=True
        )
    ]
    return {"items": items, "total": connection.scalar(select(func.count()).where(*chosen))}
