"""Single images: uploading them, and their previews."""

from __future__ import annotations

from typing import Any

from apiflask import APIBlueprint, EmptySchema, FileSchema
from flask import Response, send_file
from pydantic import BaseModel, Field

from patchseek_gateway.api.collections import collection_called
from patchseek_gateway.api.common import Image, gateway
from patchseek_gateway.api.transfers import Upload
from patchseek_gateway.browsing import describe_images, find_image
from patchseek_gateway.exports.pixels import zoomed
from patchseek_gateway.searching.marks import fitted_box

routes = APIBlueprint("images", __name__)
JPEG = FileSchema(type="string", format="binary")
# An id can come to name a turned copy of its picture, so browsers ask again after a while.
BROWSER_CACHE_SECONDS = 600


class CropQuery(BaseModel):
    box: str = Field(
        pattern=r"^(-?[0-9]{1,9}(\.[0-9]{0,20})?,){3}[0-9]{1,9}(\.[0-9]{0,20})?$",
        description="x0,y0,x1,y1 in pixels of the upright image",
    )
    size: int = Field(default=384, ge=1, le=2048, description="The longest side, at most")
    margin: float = Field(default=0, ge=0, le=10, description="Add this share of it on each side")


def _upload(upload: Upload, collection: int | None) -> dict[str, Any]:
    file: Any = upload.file
    image = gateway().uploads.add(file.stream, file.filename or "", collection)
    gateway().wake()
    with gateway().database.reading() as connection:
        return describe_images(connection, [image], collection)[0]


@routes.post("/images")
@routes.input(Upload, location="files")
@routes.output(Image, status_code=201)
def upload_example(files_data: Upload) -> dict[str, Any]:
    """Upload an image to use as an example. It joins no collection."""
    return _upload(files_data, None)


@routes.post("/collections/<name>/images")
@routes.input(Upload, location="files")
@routes.output(Image, status_code=201)
def upload_into_collection(name: str, files_data: Upload) -> dict[str, Any]:
    """Upload an image into a collection. The collection's folder is not written to."""
    return _upload(files_data, collection_called(name).key)


@routes.get("/images/<image>")
@routes.output(Image)
def get_image(image: str) -> dict[str, Any]:
    """Show an image's paths, size, date and camera."""
    with gateway().database.reading() as connection:
        return describe_images(connection, [find_image(connection, image)], None)[0]


@routes.delete("/images/<image>")
@routes.output(EmptySchema, status_code=204)
def delete_upload(image: str) -> str:
    """Delete an uploaded image that no session uses."""
    with gateway().database.reading() as connection:
        found = find_image(connection, image)
    gateway().uploads.remove(found)
    return ""


def _send_preview(image_id: str, size: str) -> Response:
    with gateway().database.reading() as connection:
        image = find_image(connection, image_id)
    response = send_file(gateway().previews.file(image, size), "image/jpeg", etag=image.digest)
    response.headers["Cache-Control"] = f"private, max-age={BROWSER_CACHE_SECONDS}"
    return response


@routes.get("/images/<image>/thumbnail")
@routes.output(JPEG, content_type="image/jpeg")
def get_thumbnail(image: str) -> Response:
    """An upright JPEG of at most 384 pixels a side."""
    return _send_preview(image, "thumbnail")


@routes.get("/images/<image>/preview")
@routes.output(JPEG, content_type="image/jpeg")
def get_preview(image: str) -> Response:
    """An upright JPEG of at most 1,024 pixels a side."""
    return _send_preview(image, "preview")


@routes.get("/images/<image>/crop")
@routes.input(CropQuery, location="query")
@routes.output(JPEG, content_type="image/jpeg")
def get_crop(image: str, query_data: CropQuery) -> Response:
    """An upright JPEG of one box."""
    with gateway().database.reading() as connection:
        found = find_image(connection, image)
    x0, y0, x1, y1 = map(float, query_data.box.split(","))
    # A learner's box in a tiny image may be under a pixel wide.
    across = max(query_data.margin * (x1 - x0), 1 if 0 < x1 - x0 < 1 else 0)
    down = max(query_data.margin * (y1 - y0), 1 if 0 < y1 - y0 < 1 else 0)
    grown = [
        min(x0, max(x0 - across, 0)),
        min(y0, max(y0 - down, 0)),
        max(x1, min(x1 + across, found.width)),
        max(y1, min(y1 + down, found.height)),
    ]
    content = zoomed(gateway(), found, fitted_box(grown, found, "box"), query_data.size)
    headers = {"Cache-Control": f"private, max-age={BROWSER_CACHE_SECONDS}"}
    return Response(content, mimetype="image/jpeg", headers=headers)
