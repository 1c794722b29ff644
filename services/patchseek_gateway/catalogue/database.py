"""Opening the catalogue, and its transactions."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import (
    JSON,
    URL,
    ColumnElement,
    Connection,
    Engine,
    bindparam,
    create_engine,
    event,
    func,
    select,
)
from sqlalchemy.exc import DatabaseError

from patchseek.errors import PatchseekError

MIGRATIONS = Path(__file__).parent / "migrations"
CATALOGUE_FILE = "catalogue.sqlite"


class Database:
    def __init__(self, data: Path) -> None:
        self.file = data / CATALOGUE_FILE
        self.engine = _engine(self.file)
        self._writer = threading.Lock()
        # Counts commits that changed files or entries, for the caches of what is derived from them.
        self.revision = 0
        # The same without indexing's commits, which leave the rows of an index version alone.
        self.rows_revision = 0
        try:
            self._migrate()
        except DatabaseError as error:
            raise PatchseekError(f"cannot open {self.file}: {error.orig}") from error

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view. It never waits for a writer."""
        return self.engine.connect()

    @contextmanager
    def writing(
        self, changes_images: bool = False, appends_rows: bool = False
    ) -> Iterator[Connection]:
        """One transaction, which is on disk when the block ends."""
        with self._writer:
            with self.engine.begin() as connection:
                yield connection
            self.revision += changes_images or appends_rows
            self.rows_revision += changes_images

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        known = sorted(file.name[:4] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))
        with self.writing() as connection:
            current = None
            if self.engine.dialect.has_table(connection, "alembic_version"):
                current = connection.exec_driver_sql("SELECT * FROM alembic_version").scalar()
            if current == known[-1]:
                return
            if current is not None and current not in known:
                raise PatchseekError(
                    f"{self.file.parent} was written by a newer release (format {current}, and "
                    f"this one reads up to {known[-1]}): upgrade Patchseek or choose another --data"
                )
            from alembic import command, config

            alembic = config.Config(attributes={"connection": connection})
            alembic.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(alembic, "head")


def _engine(file: Path) -> Engine:
    # The connection that was used last has the warmest cache.
    url = URL.create("sqlite", database=str(file))
    engine = create_engine(url, pool_size=16, max_overflow=-1, pool_use_lifo=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: object) -> None:
        # The driver would otherwise open transactions late, and leave reads outside them.
        connection.isolation_level = None
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Any) -> None:
        connection.connection.driver_connection.execute("BEGIN")

    return engine


def among(column: ColumnElement[Any], values: list[int] | list[str] | str) -> ColumnElement[bool]:
    """`column IN values`, as one parameter, however many values there are.

    A string names a parameter to give later. Building a statement takes several times as long as
    running it, so those that every round needs are built once.
    """
    given = bindparam(values, type_=JSON) if isinstance(values, str) else json.dumps(values)
    listed = func.json_each(given).table_valued("value")
    return column.in_(select(listed.c.value))


def require_catalogue(data: Path) -> None:
    if not (data / CATALOGUE_FILE).exists():
        raise PatchseekError(f"{data} holds no catalogue: name the data folder with --data")
