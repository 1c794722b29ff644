"""Starting, listing, changing and deleting sessions."""

from __future__ import annotations

import datetime
from typing import Any, Self

from apiflask import APIBlueprint, EmptySchema
from pydantic import BaseModel, Field, model_validator
from sqlalchemy import Connection, Row, func, select, true

from patchseek.learner import Learner
from patchseek_gateway import library
from patchseek_gateway.api.common import Body, Name, Options, Paging, gateway
from patchseek_gateway.api.marks import Boxed, Mark
from patchseek_gateway.catalogue import tables
from patchseek_gateway.concepts.keeping import find_concept, index_for
from patchseek_gateway.limits import MAX_EXAMPLES
from patchseek_gateway.plugins import choose, spec_of
from patchseek_gateway.refusals import Conflict, Invalid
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

    def check_generator(self, connection: Connection, collection: Row, index: Row) -> None:
        """A concept's bags fit one index alone."""
        if self.generator not in (None, index.generator) or (
            self.generator_options is not None
            and self.chosen_index(connection, collection, index.generator).options != index.options
        ):
            raise Conflict(
                f"the concept needs {index.generator!r} with {index.options}", "generator"
            )


class NewSession(Methods):
    collection: Name
    examples: list[Boxed] = Field(default=[], max_length=MAX_EXAMPLES, fail_fast=True)
    concept: Name | None = Field(default=None, description="A saved concept's id")

    @model_validator(mode="after")
    def _has_a_start(self) -> Self:
        if not self.examples and not self.concept:
            raise Invalid("give at least one example, or a concept", "examples")
        return self


class SessionChange(Methods):
    examples: list[Boxed] | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_EXAMPLES,
        fail_fast=True,
        description="Replaces the examples",
    )


class Counts(BaseModel):
    yes: int = 0
    no: int = 0
    unsure: int = 0


class Round(Counts):
    round: int


class ConceptName(BaseModel):
    id: str
    name: str


class Session(BaseModel):
    id: str
    name: str
    collection: str
    generator: str
    generator_options: Options
    learner: str
    learner_options: Options
    examples: list[Mark]
    concept: ConceptName | None
    counts: Counts
    rounds: list[Round]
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
    """Start a session from indexed images, uploaded ones, a concept, or any mix of them."""
    new = json_data
    name = f"Search of {datetime.datetime.now():%d %b %Y, %H:%M}"
    with gateway().database.writing() as connection:
        collection = library.find_collection(connection, new.collection, "collection")
        if new.concept:
            concept = find_concept(connection, new.concept)
            index, name = index_for(connection, collection, concept), concept.name
            new.check_generator(connection, collection, index)
            taught = concept.summary
            is_default = new.learner is None and new.learner_options is None
            if is_default and taught["learner"] in gateway().registry.names("learner"):
                new.learner, new.learner_options = taught["learner"], taught["learner_options"]
        else:
            index = new.chosen_index(connection, collection, None)
        learner = new.chosen_learner(gateway().settings.learner)
        session = sessions.create_session(
            connection, new.name or name, index, learner, new.concept or None
        )
        _set_examples(connection, session, new.examples)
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
            if found.concept:
                index = sessions.index_of(connection, found)
                change.check_generator(connection, collection, index)
            else:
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
    gateway().concepts.purge()
    return ""
