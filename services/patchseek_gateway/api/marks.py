"""A session's marks."""

from __future__ import annotations

from typing import Any, Literal, Self

from apiflask import APIBlueprint, EmptySchema
from pydantic import BaseModel, Field, model_validator

from patchseek_gateway.api.common import Body, Image, Name, Paging, PixelBox, gateway
from patchseek_gateway.browsing import find_image
from patchseek_gateway.limits import MAX_BOXES, MAX_MARKS, MAX_OFFSET
from patchseek_gateway.searching import marks
from patchseek_gateway.searching.sessions import change_session, find_session

routes = APIBlueprint("marks", __name__)
Label = Literal["yes", "no", "unsure"]


class Boxed(Body):
    image: Name
    box: PixelBox | None = None
    boxes: list[PixelBox] | None = Field(default=None, max_length=MAX_BOXES, fail_fast=True)

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.box and self.boxes and self.box not in self.boxes:
            raise ValueError("give either box or boxes")
        return self

    def labelled(self, label: str | None) -> marks.Mark:
        return marks.Mark(self.image, label, self.boxes or ([self.box] if self.box else []))


class NewMark(Boxed):
    label: Label | None = Field(description="null withdraws the mark")


class NewMarks(Body):
    marks: list[NewMark] = Field(max_length=MAX_MARKS, fail_fast=True)
    round: int | None = Field(
        default=None, ge=0, le=MAX_OFFSET, description="New marks join it, and start no new round"
    )


class Stored(BaseModel):
    stored: int


class Mark(Image):
    image: str
    label: Label
    box: list[float] | None = Field(description="The first of boxes")
    boxes: list[list[float]]
    round: int = Field(
        description="The round in which it was first marked. Without a choice they count from 1."
    )


class MarkQuery(Paging):
    label: Label | None = None


class MarkList(BaseModel):
    items: list[Mark]
    total: int


@routes.post("/sessions/<session>/marks")
@routes.input(NewMarks)
@routes.output(Stored)
def add_marks(session: str, json_data: NewMarks) -> dict[str, Any]:
    """Make, change or withdraw marks. All are on disk when the reply comes, or none."""
    given = [mark.labelled(mark.label) for mark in json_data.marks]
    with gateway().database.writing() as connection:
        change_session(connection, find_session(connection, session))
        marks.store_marks(connection, session, given, round_=json_data.round)
    return {"stored": len(given)}


@routes.get("/sessions/<session>/marks")
@routes.input(MarkQuery, location="query")
@routes.output(MarkList)
def list_marks(session: str, query_data: MarkQuery) -> dict[str, Any]:
    """List the marks in the order in which they were made. The examples are not among them."""
    with gateway().database.reading() as connection:
        found = find_session(connection, session)
        return marks.list_marks(connection, found, **query_data.model_dump())


@routes.delete("/sessions/<session>/marks/<image>")
@routes.output(EmptySchema, status_code=204)
def withdraw_mark(session: str, image: str) -> str:
    """Withdraw one mark."""
    with gateway().database.writing() as connection:
        change_session(connection, find_session(connection, session))
        marks.store_marks(connection, session, [marks.Mark(find_image(connection, image).id, None)])
    return ""
