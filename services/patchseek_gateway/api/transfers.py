"""Files that go out as downloads, and files that come in."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from apiflask import FileSchema
from apiflask.fields import UploadFile
from flask import Response, request
from pydantic import BaseModel

from patchseek_gateway.exports.names import safe_name
from patchseek_gateway.refusals import TooLarge

BINARY = FileSchema(type="string", format="binary")


class Upload(BaseModel):
    file: UploadFile

    def content(self, most_bytes: int) -> bytes:
        file: Any = self.file
        content = file.stream.read(most_bytes + 1)
        if len(content) > most_bytes:
            raise TooLarge(f"it may be at most {most_bytes // 2**20} MiB", "file")
        return content


def download(chunks: Iterator[bytes], name: str, suffix: str, media_type: str) -> Response:
    """The first chunk is made at once, so that an early failure still gets its status."""
    body = iter([]) if request.method == "HEAD" else itertools.chain([next(chunks, b"")], chunks)
    response = Response(body, mimetype=media_type)
    name = (safe_name(name).lstrip(".") or "_") + suffix
    plain = re.sub(r"[^\w. -]", "_", name, flags=re.ASCII)
    response.headers["Content-Disposition"] = (
        f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
    )
    return response
