"""What a session teaches its learner: its concept, its examples and its marks, as bags."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import starmap
from typing import NamedTuple

from sqlalchemy import Connection, Row, bindparam, false, literal, null, select

from patchseek.messages import Lesson
from patchseek_gateway.catalogue.database import Database, among
from patchseek_gateway.catalogue.tables import entries, images, marks
from patchseek_gateway.concepts.keeping import Concepts
from patchseek_gateway.refusals import Conflict
from patchseek_gateway.searching.bag_finder import BagFinder, Wanted
from patchseek_gateway.searching.boxes import to_fractions


class Marked(NamedTuple):
    """Its fields are read many times as fast as those of a catalogue row."""

    key: int
    id: str
    width: int
    height: int
    label: str
    boxes: list[list[float]] | None
    row: int | None


_IN_INDEX = (entries.c["index"] == bindparam("index")) & (entries.c.image == marks.c.image)
_MARKED = (
    select(images.c.key, images.c.id, images.c.width, images.c.height)
    .add_columns(marks.c.label, marks.c.boxes, entries.c.row)
    .select_from(marks.join(images).outerjoin(entries, _IN_INDEX))
    .where(marks.c.session == bindparam("session"))
    .order_by(marks.c.is_example.desc(), images.c.digest)
)


_ASSUMED = (
    select(images.c.key, images.c.id, images.c.width, images.c.height)
    .add_columns(literal("no"), null(), entries.c.row, false(), images.c.digest)
    .join(entries)
    .where(among(images.c.id, "assumed"), entries.c["index"] + 0 == bindparam("index"))
    .where(
        images.c.key.not_in(select(marks.c.image).where(marks.c.session == bindparam("session")))
    )
)
_BOTH = (
    _MARKED.add_columns(marks.c.is_example, images.c.digest).order_by(None).union_all(_ASSUMED)
).subquery()
_MARKED_OR_ASSUMED = select(*list(_BOTH.c)[: len(Marked._fields)]).order_by(
    _BOTH.c.is_example.desc(), _BOTH.c.digest
)


def marked_images(
    connection: Connection, session: Row, index: Row, assumed: Sequence[str] = ()
) -> list[Marked]:
    """Examples first, then marks. A mark overrides an example of the same image.

    Within each, the order is by content, so it does not matter in which order marks were made.
    The images with the `assumed` ids count as no, unless they have a mark.
    """
    given = {"index": index.key, "session": session.id, "assumed": list(assumed)}
    found = connection.execute(_MARKED_OR_ASSUMED if assumed else _MARKED, given).all()
    return list({mark.key: mark for mark in starmap(Marked, found)}.values())


class Lessons:
    def __init__(self, database: Database, bag_finder: BagFinder, concepts: Concepts) -> None:
        self._database, self._bag_finder, self._concepts = database, bag_finder, concepts

    def of(self, session: Row, index: Row, rows: int, marked: list[Marked]) -> dict[str, Lesson]:
        """By image id, for a version of `index` that has `rows` rows."""
        lessons = self._inherited(session.concept, index, rows) if session.concept else {}
        for mark in marked:
            lessons.pop(mark.id, None)
        lessons |= self._own(index, rows, [mark for mark in marked if mark.label != "unsure"])
        if not any(lesson.positive for lesson in lessons.values()):
            raise Conflict("the session has nothing to look for: mark at least one image yes")
        return lessons

    def _own(self, index: Row, rows: int, taught: list[Marked]) -> dict[str, Lesson]:
        drawn = {
            mark.key: [to_fractions(box, mark.width, mark.height) for box in mark.boxes]
            for mark in taught
            if mark.boxes
        }
        wanted: list[Wanted] = [(key, box) for key, boxes in drawn.items() for box in boxes]
        unindexed = {mark.key for mark in taught if mark.row is None or mark.row >= rows}
        wanted += [(mark.key, None) for mark in taught if mark.key in unindexed]
        found = self._bag_finder.find(index, rows, wanted)
        lessons = {}
        for mark in taught:
            bag = found.get((mark.key, None)) if mark.key in unindexed else mark.row
            if bag is None:
                continue
            if not mark.boxes:
                lessons[mark.id] = Lesson(bag, mark.label == "yes")
            # Without its boxes a mark would say something else, so it is then left out whole.
            elif all((mark.key, box) in found for box in drawn[mark.key]):
                boxes = [(box, found[mark.key, box]) for box in drawn[mark.key]]
                lessons[mark.id] = Lesson(bag, mark.label == "yes", boxes)
        return lessons

    def _inherited(self, concept: str, index: Row, rows: int) -> dict[str, Lesson]:
        """Where the index holds one of the concept's images, the learner gets to know its row."""
        lessons = self._concepts.lessons(concept)
        held = (
            select(images.c.id, entries.c.row)
            .join(entries)
            .where(among(images.c.id, list(lessons)), entries.c["index"] == index.key)
        )
        with self._database.reading() as connection:
            for image, row in connection.execute(held.where(entries.c.row + 0 < rows)):
                lessons[image] = lessons[image]._replace(bag=row)
        return lessons
