"""Exporting marks, rankings and bags, and importing marks."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, Literal

from apiflask import APIBlueprint
from flask import Response
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Row

from patchseek_gateway import library
from patchseek_gateway.api.common import Name, gateway
from patchseek_gateway.api.results import RankingChoice
from patchseek_gateway.api.transfers import BINARY, Upload, download
from patchseek_gateway.browsing import Filters
from patchseek_gateway.exports import importing
from patchseek_gateway.exports.archives import Archive
from patchseek_gateway.exports.bags import bag_members
from patchseek_gateway.exports.coco import write_coco
from patchseek_gateway.exports.records import Record, marked_records, predicted_records
from patchseek_gateway.exports.sheets import write_csv
from patchseek_gateway.exports.streaming import write_zip
from patchseek_gateway.gateway import Gateway
from patchseek_gateway.limits import MAX_OFFSET, MAX_TABLE_BYTES
from patchseek_gateway.refusals import Conflict
from patchseek_gateway.searching.lessons import marked_images
from patchseek_gateway.searching.marks import store_marks
from patchseek_gateway.searching.rankings import Pinned
from patchseek_gateway.searching.sessions import change_session, find_session, index_of
from patchseek_gateway.searching.stored_bags import stored_bags

routes = APIBlueprint("exports", __name__)


class ExportQuery(RankingChoice):
    # A misspelt limit must not export something else than was meant.
    model_config = ConfigDict(extra="forbid")

    format: Literal["csv", "coco", "yolo", "images", "crops"] = "csv"
    content: Literal["marks", "ranking", "both"] | None = Field(
        default=None, description="By default marks, or both if top or cutoff is given"
    )
    top: int | None = Field(default=None, ge=0, le=MAX_OFFSET, description="At most so many ranks")
    with_images: bool = Field(default=False, description="For coco: a zip with upright images")

    def records(self, session: Row) -> Iterator[Record]:
        content = self.content or ("both" if self.cutoff or self.top is not None else "marks")
        pinned = None if content == "marks" else self.pinned(session.id)
        parts = []
        if content != "ranking":
            needs_boxes = self.format in ("coco", "yolo", "crops")
            boxes_from = (pinned or _ranking_for_boxes(session)) if needs_boxes else None
            filters = self.pinned(session.id).filters if self.ranking else self.filters()
            parts.append(marked_records(gateway(), session, filters, boxes_from))
        if pinned:
            top = MAX_OFFSET if self.top is None else self.top
            parts.append(predicted_records(gateway(), pinned, top))
        return itertools.chain(*parts)


def _ranking_for_boxes(session: Row) -> Pinned | None:
    """None if no match needs the model's box, so that such marks export without any worker."""
    with gateway().database.reading() as connection:
        marked = marked_images(connection, session, index_of(connection, session))
    if any(mark.label == "yes" and not mark.boxes for mark in marked):
        return gateway().rankings.current(session.id, Filters())
    return None


class BagQuery(BaseModel):
    generator: Name | None = Field(default=None, description="By default, the default index's")


class Imported(BaseModel):
    stored: int = Field(description="Marks that are new or changed")
    skipped: int = Field(description="Rows without a label")


@routes.get("/sessions/<session>/export")
@routes.input(ExportQuery, location="query")
@routes.output(BINARY, content_type="application/octet-stream")
def export_session(session: str, query_data: ExportQuery) -> Response:
    """Download the marks, the ranking or both, with people's marks apart from predictions."""
    with gateway().database.reading() as connection:
        found = find_session(connection, session)
    records, kind, name = query_data.records(found), query_data.format, found.name
    if kind == "csv":
        return download(write_csv(records), name, ".csv", "text/csv")
    if kind == "coco" and not query_data.with_images:
        return download(write_coco(name, records), name, ".coco.json", "application/json")
    members = getattr(Archive(gateway(), found.collection, name), kind)(records)
    return download(write_zip(members), name, f".{kind}.zip", "application/zip")


@routes.post("/sessions/<session>/marks/import")
@routes.input(Upload, location="files")
@routes.output(Imported)
def import_marks(session: str, files_data: Upload) -> dict[str, Any]:
    """Import a CSV with the columns file and label, and perhaps x0, y0, x1, y1. All or nothing."""
    rows, skipped = importing.read_rows(files_data.content(MAX_TABLE_BYTES), "the table")
    with gateway().database.writing() as connection:
        found = change_session(connection, find_session(connection, session))
        given = importing.marks_of(connection, found, rows)
        store_marks(connection, session, given)
    return {"stored": len(given), "skipped": skipped}


@routes.get("/collections/<name>/bags")
@routes.input(BagQuery, location="query")
@routes.output(BINARY, content_type="application/octet-stream")
def export_bags(name: str, query_data: BagQuery) -> Response:
    """Download the raw bags of a collection's images, as a file for numpy.load."""
    with gateway().database.reading() as connection:
        collection = library.find_collection(connection, name)
        if not library.find_index(connection, collection, query_data.generator).rows:
            raise Conflict("no image of this collection is indexed yet")
    chunks = _bags(gateway(), collection, query_data.generator)
    return download(chunks, name, ".npz", "application/octet-stream")


def _bags(parts: Gateway, collection: Row, generator: str | None) -> Iterator[bytes]:
    with parts.database.reading() as connection:
        index = library.find_index(connection, collection, generator)
        stored = stored_bags(connection, parts.store, index)
        yield from write_zip(bag_members(connection, index, stored))
