"""Single images, and the ways in which a caller may name one."""

from __future__ import annotations

import hashlib
import io
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from patchseek.client.records import Image
from patchseek.client.transport import ApiError, Transport, segment
from patchseek.errors import PatchseekError

ID_LENGTH = 32
# An Image, Result or Mark; a file on this machine; or an image's id.
Source = Image | str | os.PathLike[str]


@dataclass(frozen=True)
class Boxed:
    """An image with the part that is meant, as (x0, y0, x1, y1) in pixels."""

    image: Source
    box: Sequence[float]


Sources = Source | Boxed | Iterable[Source | Boxed]


class Images:
    def __init__(self, http: Transport) -> None:
        self._http = http

    def get(self, image_id: str) -> Image:
        return Image(**self._http.get(f"/images/{segment(image_id)}"))

    def find(self, file: str | os.PathLike[str]) -> Image | None:
        """The image with this file's content, if the gateway has it. Nothing is uploaded."""
        try:
            with Path(file).open("rb") as stream:
                image = self.get(hashlib.file_digest(stream, "sha256").hexdigest()[:ID_LENGTH])
        except OSError as error:
            raise PatchseekError(f"cannot read {file}: {error.strerror}") from None
        except ApiError as error:
            if error.status != 404:
                raise
            return None
        # An image with no name has neither file nor upload. After an edit to a file's tags, that
        # is its former content, and the file itself has kept its earlier id.
        return image if image.name else None

    def upload(self, file: str | os.PathLike[str]) -> Image:
        """For use as an example. It joins no collection."""
        return Image(**self._http.upload("/images", Path(file)))

    def forget(self, image: Image) -> None:
        """Delete an upload that no session uses."""
        self._http.call("DELETE", f"/images/{segment(image.id)}")

    def thumbnail(self, image: Image) -> bytes:
        """An upright JPEG."""
        jpeg = io.BytesIO()
        self._http.download(f"/images/{segment(image.id)}/thumbnail", jpeg)
        return jpeg.getvalue()

    def references(self, sources: Sources) -> list[dict[str, Any]]:
        """As the API takes them. A file that the gateway lacks is uploaded."""
        alone = isinstance(sources, Image | str | os.PathLike | Boxed)
        listed: Any = [sources] if alone else sources
        return [
            {"image": self._id_of(one.image), "box": [float(side) for side in one.box]}
            if isinstance(one, Boxed)
            else {"image": self._id_of(one)}
            for one in listed
        ]

    def _id_of(self, source: Source) -> str:
        if isinstance(source, Image):
            return source.id
        is_id = isinstance(source, str) and re.fullmatch(f"[0-9a-f]{{{ID_LENGTH}}}", source)
        if is_id and not Path(source).exists():
            return str(source)
        return (self.find(source) or self.upload(source)).id
