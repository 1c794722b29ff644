"""Saving, listing, downloading, uploading and deleting concepts."""

from __future__ import annotations

import datetime
from typing import Any

from apiflask import APIBlueprint, EmptySchema
from flask import Response
from pydantic import BaseModel, Field
from sqlalchemy import Row, true

from patchseek_gateway.api.common import Body, Name, Options, Paging, gateway
from patchseek_gateway.api.transfers import BINARY, Upload, download
from patchseek_gateway.catalogue.tables import concepts
from patchseek_gateway.concepts import keeping
from patchseek_gateway.limits import MAX_CONCEPT_BYTES
from patchseek_gateway.searching.lessons import marked_images
from patchseek_gateway.searching.sessions import find_session, index_of
from patchseek_gateway.searching.stored_bags import stored_bags

routes = APIBlueprint("concepts", __name__)


class NewConcept(Body):
    session: Name
    name: Name | None = Field(default=None, description="By default, the session's")


class TaughtCounts(BaseModel):
    yes: int = 0
    no: int = 0


class Concept(BaseModel):
    id: str
    name: str
    created: datetime.datetime
    generator: str
    generator_version: str
    generator_options: Options
    fingerprint: str = Field(description="The id of the indexes that it fits")
    learner: str
    learner_options: Options
    counts: TaughtCounts
    bytes: int
    collections: list[str] = Field(description="Those that have an index that it fits")


class ConceptList(BaseModel):
    items: list[Concept]
    total: int


def _described(concept: Row) -> dict[str, Any]:
    with gateway().database.reading() as connection:
        return keeping.describe_concept(connection, concept)


@routes.post("/concepts")
@routes.input(NewConcept)
@routes.output(Concept, status_code=201)
def save_concept(json_data: NewConcept) -> dict[str, Any]:
    """Save what a session has learned so far. Later marks do not change it."""
    with gateway().database.reading() as connection:
        session = find_session(connection, json_data.session)
        index = index_of(connection, session)
        marked = marked_images(connection, session, index)
        stored = stored_bags(connection, gateway().store, index)
    lessons = gateway().lessons.of(session, index, index.rows, marked)
    name = json_data.name or session.name
    return _described(gateway().concepts.save(name, session, index, stored, lessons))


@routes.post("/concepts/upload")
@routes.input(Upload, location="files")
@routes.output(Concept, status_code=201)
def upload_concept(files_data: Upload) -> dict[str, Any]:
    """Add a concept from its file."""
    return _described(gateway().concepts.add(files_data.content(MAX_CONCEPT_BYTES)))


@routes.get("/concepts")
@routes.input(Paging, location="query")
@routes.output(ConceptList)
def list_concepts(query_data: Paging) -> dict[str, Any]:
    """List the concepts, the newest first."""
    listed = keeping.WITHOUT_CONTENT.where(concepts.c.listed == true())
    with gateway().database.reading() as connection:
        page = query_data.cut(list(connection.execute(listed.order_by(concepts.c.created.desc()))))
        return page | {"items": [keeping.describe_concept(connection, c) for c in page["items"]]}


@routes.get("/concepts/<concept>")
@routes.output(Concept)
def get_concept(concept: str) -> dict[str, Any]:
    """Show a concept."""
    with gateway().database.reading() as connection:
        return keeping.describe_concept(connection, keeping.find_concept(connection, concept))


@routes.get("/concepts/<concept>/file")
@routes.output(BINARY, content_type="application/octet-stream")
def download_concept(concept: str) -> Response:
    """The concept as one file. It holds features and boxes, and no pixels or file names."""
    with gateway().database.reading() as connection:
        found = keeping.find_concept(connection, concept)
        content = keeping.content_of(connection, found.id)
    return download(iter([content]), found.name, ".patchseek", "application/octet-stream")


@routes.delete("/concepts/<concept>")
@routes.output(EmptySchema, status_code=204)
def delete_concept(concept: str) -> str:
    """Delete a concept. Sessions that started from it go on working."""
    gateway().concepts.delete(concept)
    return ""
