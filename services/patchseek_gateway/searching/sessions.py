"""Sessions: a name, a collection and the methods that search it."""

from __future__ import annotations

import secrets
import time
from collections import Counter
from typing import Any

from sqlalchemy import Connection, Row, bindparam, false, func, select, update

from patchseek.learner import Learner
from patchseek_gateway.catalogue.tables import concepts, marks, sessions
from patchseek_gateway.concepts.keeping import find_concept, index_for
from patchseek_gateway.library import collection_by_key, find_index
from patchseek_gateway.refusals import NotFound
from patchseek_gateway.searching.marks import list_marks

_SESSION = select(sessions).where(sessions.c.id == bindparam("id"))
_CHANGE = update(sessions).where(sessions.c.id == bindparam("which")).returning(sessions)


def find_session(connection: Connection, session_id: str) -> Row:
    session = connection.execute(_SESSION, {"id": session_id}).first()
    if session is None:
        raise NotFound(f"no session has the id {session_id!r}")
    return session


def index_of(connection: Connection, session: Row) -> Row:
    collection = collection_by_key(connection, session.collection)
    if session.concept:
        return index_for(connection, collection, find_concept(connection, session.concept, True))
    return find_index(connection, collection, session.generator, session.generator_options)


def generator_columns(index: Row) -> dict[str, Any]:
    return {"generator": index.generator, "generator_options": index.options}


def learner_columns(learner: Learner) -> dict[str, Any]:
    # Only what the user set is kept, so a later version of the plugin supplies its own defaults.
    chosen = learner.options.model_dump(mode="json", exclude_defaults=True)
    return {"learner": learner.name, "learner_options": chosen}


def create_session(
    connection: Connection, name: str, index: Row, learner: Learner, concept: str | None = None
) -> Row:
    now = time.time()
    new = sessions.insert().values(
        id=secrets.token_hex(8),
        name=name,
        collection=index.collection,
        concept=concept,
        created=now,
        updated=now,
        **generator_columns(index),
        **learner_columns(learner),
    )
    return connection.execute(new.returning(sessions)).one()


def change_session(connection: Connection, session: Row, **columns: Any) -> Row:
    changes = {"which": session.id, "updated": time.time(), **columns}
    return connection.execute(_CHANGE, changes).one()


def describe_session(connection: Connection, session: Row) -> dict[str, Any]:
    tallies = (
        select(marks.c.round, marks.c.label, func.count())
        .where(marks.c.session == session.id, marks.c.is_example == false())
        .group_by(marks.c.round, marks.c.label)
        .order_by(marks.c.round)
    )
    rounds: dict[int, dict[str, int]] = {}
    counts: Counter[str] = Counter()
    for round_, label, count in connection.execute(tallies):
        rounds.setdefault(round_, {"round": round_})[label] = count
        counts[label] += count
    concept = select(concepts.c.id, concepts.c.name).where(concepts.c.id == session.concept)
    return {
        **session._asdict(),
        "collection": collection_by_key(connection, session.collection).name,
        "concept": dict(connection.execute(concept).mappings().one()) if session.concept else None,
        "examples": list_marks(connection, session, examples=True)["items"],
        "counts": dict(counts),
        "rounds": list(rounds.values()),
    }
