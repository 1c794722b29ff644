"""What the routes share."""

from __future__ import annotations

import datetime
from typing import Annotated, Any

from flask import current_app
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from patchseek_gateway.browsing import Filters
from patchseek_gateway.gateway import Gateway
from patchseek_gateway.limits import MAX_FIELDS, MAX_OFFSET, MAX_PAGE

Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]
PathText = Annotated[str, StringConstraints(max_length=4096, pattern=r"^[^\x00]*$")]
PixelBox = Annotated[
    list[Annotated[float, Field(strict=True)]],
    Field(
        min_length=4, max_length=4, description="[x0, y0, x1, y1] in pixels of the upright image"
    ),
]
Options = dict[str, Any]


def gateway() -> Gateway:
    return current_app.extensions["patchseek"]


class Body(BaseModel):
    """A misspelt field is an error, and not silently dropped."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _has_few_fields(cls, given: Any) -> Any:
        """Each fault takes a kilobyte to describe. For that reason, lists stop at their first."""
        if isinstance(given, dict):
            for value in (given, *given.values()):
                if isinstance(value, dict) and len(value) > MAX_FIELDS:
                    raise ValueError(f"an object may have at most {MAX_FIELDS} fields")
        return given


class Paging(BaseModel):
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET)
    limit: int = Field(default=100, ge=1, le=MAX_PAGE)

    def cut(self, items: list[Any]) -> dict[str, Any]:
        return {"items": items[self.offset : self.offset + self.limit], "total": len(items)}


class Filtering(BaseModel):
    folder: PathText | None = Field(default=None, description="Only in and below this folder")
    name: PathText | None = Field(default=None, description="Only file names that contain this")
    taken_from: datetime.date | None = Field(default=None, description="Taken on or after")
    taken_to: datetime.date | None = Field(default=None, description="Taken on or before")

    def filters(self) -> Filters:
        return Filters(self.folder, self.name, self.taken_from, self.taken_to)


class Image(BaseModel):
    id: str
    paths: list[str] = Field(description="Relative to the collection's folder; none if it is gone")
    name: str | None = Field(description="The file name")
    location: str | None = Field(description="The first path as a file: URL, exact to the byte")
    width: int
    height: int
    taken: str | None = Field(description="The camera's local time, in ISO 8601")
    camera: str | None
