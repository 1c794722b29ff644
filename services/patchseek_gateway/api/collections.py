"""Collections, their indexes and their files."""

from __future__ import annotations

import os
from typing import Any, Literal

from apiflask import APIBlueprint, EmptySchema
from pydantic import BaseModel, Field
from sqlalchemy import Row, select

from patchseek.generator import Generator
from patchseek_gateway import browsing, library
from patchseek_gateway.api.common import (
    Body,
    Filtering,
    Image,
    Name,
    Options,
    Paging,
    PathText,
    gateway,
)
from patchseek_gateway.catalogue.tables import collections
from patchseek_gateway.originals import is_within
from patchseek_gateway.plugins import choose
from patchseek_gateway.progress import list_problems
from patchseek_gateway.refusals import Forbidden, Invalid

routes = APIBlueprint("collections", __name__)


class IndexState(BaseModel):
    id: str
    generator: str
    generator_version: str
    generator_options: Options
    state: Literal["indexing", "ready"]
    found: int = Field(description="Files: indexed + skipped + failed + waiting")
    indexed: int
    skipped: int
    failed: int
    waiting: int
    rate: float = Field(description="Images a second, lately")
    seconds_left: int | None
    notice: str | None = Field(description="What is holding the work up, if anything")


class Collection(IndexState):
    """Its figures are those of its default index, which is the first of `indexes`."""

    name: str
    folder: str
    online: bool = Field(description="False while the folder cannot be read")
    served: bool = Field(description="Whether it is the folder that this start was given")
    indexes: list[IndexState]


class WithIndex(Collection):
    index: str = Field(description="The id of the index that was asked for")


class CollectionList(BaseModel):
    items: list[Collection]
    total: int


class GeneratorChoice(Body):
    generator: Name | None = Field(default=None, description="By default, this start's")
    generator_options: Options | None = None

    def chosen(self) -> Generator:
        default = gateway().default_generator
        if self.generator in (None, default.name) and self.generator_options is None:
            return default
        name = self.generator or default.name
        return choose(gateway().registry, "generator", name, self.generator_options)


class NewCollection(GeneratorChoice):
    folder: PathText = Field(description="An absolute path under one of the gateway's roots")
    name: str | None = Field(default=None, pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")


class NewIndex(GeneratorChoice):
    default: bool = Field(default=False, description="Use it for new sessions")


class ImageQuery(Paging, Filtering):
    order: Literal["found", "path", "varied"] = "found"


class ImageList(BaseModel):
    items: list[Image]
    total: int


class FolderQuery(Paging):
    parent: PathText = ""


class Folder(BaseModel):
    path: str
    images: int


class FolderList(BaseModel):
    items: list[Folder]
    total: int


class Problem(BaseModel):
    path: str
    state: Literal["skipped", "failed"]
    reason: str


class ProblemQuery(Paging):
    generator: Name | None = None


class ProblemList(BaseModel):
    items: list[Problem]
    total: int


def collection_called(name: str) -> Row:
    with gateway().database.reading() as connection:
        return library.find_collection(connection, name)


def _described(collection: Row) -> dict[str, Any]:
    served = collection.key == gateway().served
    return gateway().progress.of_collection(collection) | {"served": served}


@routes.get("/collections")
@routes.input(Paging, location="query")
@routes.output(CollectionList)
def list_collections(query_data: Paging) -> dict[str, Any]:
    """List the collections, this start's first."""
    ordered = select(collections).order_by(collections.c.key != gateway().served, "name")
    with gateway().database.reading() as connection:
        followed = [row for row in connection.execute(ordered) if row.key in gateway().scanners]
    page = query_data.cut(followed)
    return page | {"items": [_described(collection) for collection in page["items"]]}


@routes.post("/collections")
@routes.input(NewCollection)
@routes.output(Collection, status_code=201)
def add_collection(json_data: NewCollection) -> dict[str, Any]:
    """Add a folder as a collection, or scan it again if it is one."""
    if not json_data.folder.startswith("/"):
        raise Invalid("it must be an absolute path", "folder")
    folder = os.path.realpath(os.fsencode(json_data.folder))
    known = [scanner.folder for scanner in gateway().scanners.values()]
    own = os.fsencode(gateway().settings.data.resolve())
    if not is_within(folder, [*gateway().originals.roots, *known]) or is_within(folder, [own]):
        raise Forbidden("it is not under a folder that the gateway was given with --root", "folder")
    if not os.path.isdir(folder):  # noqa: PTH112
        raise Invalid("there is no such folder", "folder")
    return _described(gateway().add_collection(folder, json_data.chosen(), json_data.name))


@routes.get("/collections/<name>")
@routes.output(Collection)
def get_collection(name: str) -> dict[str, Any]:
    """Show a collection and its progress."""
    return _described(collection_called(name))


@routes.post("/collections/<name>/scan")
@routes.output(Collection, status_code=202)
def scan_collection(name: str) -> dict[str, Any]:
    """Look for changed files now."""
    collection = collection_called(name)
    gateway().scanners[collection.key].request()
    return _described(collection)


@routes.post("/collections/<name>/retry")
@routes.output(Collection, status_code=202)
def retry_collection(name: str) -> dict[str, Any]:
    """Try the failed and quarantined images again."""
    collection = collection_called(name)
    with gateway().database.writing(changes_images=True) as connection:
        library.retry_failed(connection, collection)
    gateway().wake()
    return _described(collection)


@routes.post("/collections/<name>/indexes")
@routes.input(NewIndex)
@routes.output(WithIndex, status_code=201)
def add_index(name: str, json_data: NewIndex) -> dict[str, Any]:
    """Build another generator's index while serving."""
    collection, generator = collection_called(name), json_data.chosen()
    with gateway().database.writing(changes_images=True) as connection:
        before = {index.key for index in library.indexes_of(connection, collection)}
        key = library.ensure_index(connection, collection, generator, json_data.default)
        ids = {index.key: index.fingerprint for index in library.indexes_of(connection, collection)}
    if before - ids.keys():
        gateway().rankings.release(collection.key)
    gateway().wake()
    return _described(collection_called(name)) | {"index": ids[key]}


@routes.delete("/collections/<name>/indexes/<index>")
@routes.output(EmptySchema, status_code=204)
def drop_index(name: str, index: str) -> str:
    """Drop an index, by its id or its generator's name. Marks are kept."""
    with gateway().database.writing(changes_images=True) as connection:
        collection = library.find_collection(connection, name)
        library.drop_index(connection, collection, index)
    gateway().rankings.release(collection.key)
    return ""


@routes.get("/collections/<name>/images")
@routes.input(ImageQuery, location="query")
@routes.output(ImageList)
def list_images(name: str, query_data: ImageQuery) -> dict[str, Any]:
    """List the indexed images."""
    query, arrange = query_data, gateway().variety.arrange
    with gateway().database.reading() as connection:
        index = library.find_index(connection, library.find_collection(connection, name))
        return browsing.list_images(
            connection, index, query.filters(), query.order, query.offset, query.limit, arrange
        )


@routes.get("/collections/<name>/folders")
@routes.input(FolderQuery, location="query")
@routes.output(FolderList)
def list_folders(name: str, query_data: FolderQuery) -> dict[str, Any]:
    """List the folders right below `parent`."""
    with gateway().database.reading() as connection:
        collection = library.find_collection(connection, name)
        return query_data.cut(browsing.list_folders(connection, collection.key, query_data.parent))


@routes.get("/collections/<name>/problems")
@routes.input(ProblemQuery, location="query")
@routes.output(ProblemList)
def get_problems(name: str, query_data: ProblemQuery) -> dict[str, Any]:
    """List the files that failed or were skipped, each with its reason."""
    with gateway().database.reading() as connection:
        collection = library.find_collection(connection, name)
        index = library.find_index(connection, collection, query_data.generator)
        return list_problems(connection, index, query_data.offset, query_data.limit)
