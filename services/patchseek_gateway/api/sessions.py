"""Starting, listing, changing and deleting sessions."""

from __future__ import annotations

import datetime
from typing import Any

from apiflask import APIBlueprint, EmptySchema
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, func, select, true

from patchseek.learner import Learner
from patchseek_gateway import library
from patchseek_gateway.api.common import Body, Name, Options, Paging, gateway
from patchseek_gateway.api.marks import Boxed, Mark
from patchseek_gateway.catalogue import tables
from patchseek_gateway.limits import MAX_EXAMPLES
from patchseek_gateway.plugins import choose, spec_of
from patchseek_gateway.refusals import Conflict
from patchseek_gateway.searching import sessions
from patchseek_gateway.searching.marks import store_marks

routes = APIBlueprint("sessions", __name__)


class Methods(Body):
    name: Name | None = None
    generator: Name | None = Field(default=None, description="By default, this start's")
    generator_options: Options | None = Field(
        default=None, description="Chooses among several indexes of one generator"
    )
    learner: Name | None = Field(default=None, description="By default, auto")
    learner_options: Options | None = None

    def chosen_learner(self, default: str) -> Learner:
        return choose(gateway().registry, "learner", self.learner or default, self.learner_options)

    def chosen_index(self, connection: Connection, collection: Row, default: str | None) -> Row:
        name, options = self.generator or default, None
        built = [index.generator for index in library.indexes_of(connection, collection)]
        if name not in (None, *built) or self.generator_options is not None:
            generator = choose(
                gateway().registry, "generator", name or built[0], self.generator_options
            )
            name, options = generator.name, spec_of(generator).options
        index = library.find_index(connection, collection, name, options)
        if options is not None and index.options != options:
            raise Conflict("the collection has no index with these options", "generator_options")
        return index


class NewSession(Methods):
    collection: Name
    examples: list[Boxed] = Field(min_length=1, max_length=MAX_EXAMPLES)


class SessionChange(Methods):
    examples: list[Boxed] | None = Field(
        default=None, min_length=1, max_length=MAX_EXAMPLES, description="Replaces the examples"
    )


class Counts(BaseModel):
    yes: int = 0
    no: int = 0
    unsure: int = 0


class Session(BaseModel):
    id: str
    name: str
    collection: str
    generator: str
    generator_options: Options
    learner: str
    learner_options: Options
    examples: list[Mark]
    counts: Counts
    created: datetime.datetime
    updated: datetime.datetime


class SessionQuery(Paging):
    collection: Name | None = None


class SessionList(BaseModel):
    items: list[Session]
    total: int


def _set_examples(connection: Connection, session: Row, examples: list[Boxed]) -> None:
    old = tables.marks.delete().where(tables.marks.c.session == session.id)
    connection.execute(old.where(tables.marks.c.is_example == true()))
    store_marks(connection, session.id, [one.labelled("yes") for one in examples], examples=True)


@routes.post("/sessions")
@routes.input(NewSession)
@routes.output(Session, status_code=201)
def start_session(json_data: NewSession) -> dict[str, Any]:
    """Start a session from indexed images, uploaded ones, or both."""
    learner = json_data.chosen_learner(gateway().settings.learner)
    name = json_data.name or f"Search of {datetime.datetime.now():%d %b %Y, %H:%M}"
    with gateway().database.writing() as connection:
        collection = library.find_collection(connection, json_data.collection, "collection")
        index = json_data.chosen_index(connection, collection, None)
        session = sessions.create_session(connection, name, index, learner)
        _set_examples(connection, session, json_data.examples)
        return sessions.describe_session(connection, session)


@routes.get("/sessions")
@routes.input(SessionQuery, location="query")
@routes.output(SessionList)
def list_sessions(query_data: SessionQuery) -> dict[str, Any]:
    """List the sessions, the one last worked on first."""
    query = select(tables.sessions)
    with gateway().database.reading() as connection:
        if query_data.collection:
            collection = library.find_collection(connection, query_data.collection, "collection")
            query = query.where(tables.sessions.c.collection == collection.key)
        page = query.order_by(tables.sessions.c.updated.desc()).offset(query_data.offset)
        rows = connection.execute(page.limit(query_data.limit)).all()
        return {
            "items": [sessions.describe_session(connection, row) for row in rows],
            "total": connection.scalar(select(func.count()).select_from(query.subquery())),
        }


@routes.get("/sessions/<session>")
@routes.output(Session)
def get_session(session: str) -> dict[str, Any]:
    """Show a session."""
    with gateway().database.reading() as connection:
        return sessions.describe_session(connection, sessions.find_session(connection, session))


@routes.patch("/sessions/<session>")
@routes.input(SessionChange)
@routes.output(Session)
def change_session(session: str, json_data: SessionChange) -> dict[str, Any]:
    """Rename a session, or change its examples, generator or learner. The marks stay."""
    change = json_data
    columns: dict[str, Any] = {"name": change.name} if change.name else {}
    with gateway().database.writing() as connection:
        found = sessions.find_session(connection, session)
        if change.learner or change.learner_options is not None:
            columns |= sessions.learner_columns(change.chosen_learner(found.learner))
        if change.generator or change.generator_options is not None:
            collection = library.collection_by_key(connection, found.collection)
            index = change.chosen_index(connection, collection, found.generator)
            columns |= sessions.generator_columns(index)
        if change.examples:
            _set_examples(connection, found, change.examples)
        changed = sessions.change_session(connection, found, **columns)
        return sessions.describe_session(connection, changed)


@routes.delete("/sessions/<session>")
@routes.output(EmptySchema, status_code=204)
def delete_session(session: str) -> str:
    """Delete a session and its marks."""
    with gateway().database.writing() as connection:
        found = sessions.find_session(connection, session)
        connection.execute(tables.sessions.delete().where(tables.sessions.c.id == found.id))
    return ""
