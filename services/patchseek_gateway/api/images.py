"""Single images: uploading them, and their previews."""

from __future__ import annotations

from typing import Any

from apiflask import APIBlueprint, FileSchema
from apiflask.fields import UploadFile
from flask import Response, send_file
from pydantic import BaseModel

from patchseek.store import preview_key
from patchseek_gateway.api.collections import collection_called
from patchseek_gateway.api.common import Image, gateway
from patchseek_gateway.browsing import describe_images, find_image
from patchseek_gateway.refusals import NotFound

routes = APIBlueprint("images", __name__)
JPEG = FileSchema(type="string", format="binary")
# An id can come to name a turned copy of its picture, so browsers ask again after a while.
BROWSER_CACHE_SECONDS = 600


class Upload(BaseModel):
    file: UploadFile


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


def _send_preview(image_id: str, size: str) -> Response:
    with gateway().database.reading() as connection:
        digest = find_image(connection, image_id).digest
    try:
        file = gateway().store.local_path(preview_key(digest, size))
    except FileNotFoundError:
        raise NotFound(f"the {size} is missing: run `patchseek doctor`") from None
    response = send_file(file, "image/jpeg", etag=digest)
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
