"""How many matches are left: the sample, and the estimate that its marks give."""

from __future__ import annotations

from typing import Any, Literal

from apiflask import APIBlueprint, EmptySchema
from pydantic import BaseModel, Field

from patchseek_gateway.api.common import Body, Filtering, Image, Paging, gateway
from patchseek_gateway.api.marks import Label
from patchseek_gateway.catalogue import tables
from patchseek_gateway.limits import MAX_PAGE
from patchseek_gateway.refusals import Conflict
from patchseek_gateway.sampling import samples
from patchseek_gateway.searching.sessions import change_session, find_session

routes = APIBlueprint("samples", __name__)


class Draw(Body, Filtering):
    size: int = Field(default=100, ge=10, le=MAX_PAGE, description="How many more to draw")


class SampleQuery(Paging):
    pending: bool | None = Field(default=None, description="Only those that lack a mark")


class Sampled(Image):
    image: str
    label: Label | None


class SampleList(BaseModel):
    items: list[Sampled]
    total: int


class Left(BaseModel):
    estimate: int = Field(description="Matches among the images that have no mark")
    low: int
    high: int
    confidence: float
    marks: int = Field(description="The sampled marks that it rests on")


class Cutoff(BaseModel):
    count: int = Field(description="Unmarked images above the cut-off")
    precision: float = Field(description="The estimated share of them that match")
    low: float
    high: float
    recall: float = Field(description="The estimated share of the matches left that lie above it")
    marks: int = Field(description="The sampled marks above it")
    few_marks: bool = Field(description="Whether to draw more before relying on it")


class Estimate(BaseModel):
    state: Literal["none", "marking", "ready"]
    found: int = Field(description="Images of the collection that are examples or marked yes")
    population: int = Field(default=0, description="The length of the frozen ranking")
    sampled: int = 0
    pending: int = Field(default=0, description="Sampled images that lack a mark")
    marks_since: int = Field(default=0, description="Marks made since, outside the sample")
    filters: dict[str, str] = {}
    left: Left | None = None
    cutoff: Cutoff | None = None


@routes.post("/sessions/<session>/sample")
@routes.input(Draw)
@routes.output(Estimate, status_code=201)
def draw_sample(session: str, json_data: Draw) -> dict[str, Any]:
    """Freeze the ranking and draw a sample from it, or extend the sample that there is."""
    database = gateway().database
    given = json_data.model_dump(mode="json", exclude={"size"})
    filters = {name: value for name, value in given.items() if value}
    with database.reading() as connection:
        sample = samples.find_sample(connection, find_session(connection, session))
    if sample is None:
        pinned = gateway().rankings.current(session, json_data.filters())
        rows, _ = gateway().results.order(pinned, 0, pinned.ranking.manifest.rows)
        with database.reading() as connection:
            ranked = samples.keys_at(connection, pinned.index, rows)
    elif filters and filters != sample.filters:
        raise Conflict("the sample was drawn with other filters: delete it first")
    with database.writing() as connection:
        found = change_session(connection, find_session(connection, session))
        if sample is None:
            samples.freeze(connection, found, ranked, filters)
        samples.extend(connection, found, json_data.size)
    return _estimate(session)


@routes.get("/sessions/<session>/sample")
@routes.input(SampleQuery, location="query")
@routes.output(SampleList)
def list_sample(session: str, query_data: SampleQuery) -> dict[str, Any]:
    """List the sampled images, shuffled and without scores. Mark them like any others."""
    with gateway().database.reading() as connection:
        found = find_session(connection, session)
        return samples.list_sample(connection, found, **query_data.model_dump())


@routes.delete("/sessions/<session>/sample")
@routes.output(EmptySchema, status_code=204)
def delete_sample(session: str) -> str:
    """Drop the sample, so that the next is drawn from the ranking as it is then. Marks stay."""
    with gateway().database.writing() as connection:
        mine = tables.samples.c.session == find_session(connection, session).id
        connection.execute(tables.samples.delete().where(mine))
    return ""


@routes.get("/sessions/<session>/estimate")
@routes.output(Estimate)
def get_estimate(session: str) -> dict[str, Any]:
    """How many matches are left, and where to cut the ranking off."""
    return _estimate(session)


def _estimate(session: str) -> dict[str, Any]:
    with gateway().database.reading() as connection:
        return samples.describe_estimate(connection, find_session(connection, session))
