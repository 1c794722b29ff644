"""A page of results, which a notebook shows as a grid of outlined thumbnails."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from typing import overload

from patchseek.client.images import Images
from patchseek.client.records import Result

# Thumbnails are embedded, so that a saved notebook needs neither the gateway nor its token.
MOST_SHOWN = 60
_GRID = "display:grid;grid-template-columns:repeat(auto-fill,minmax(160px,1fr));gap:12px"
_CAPTION = "font-size:12px;overflow:hidden;text-overflow:ellipsis;white-space:nowrap"


class Results(Sequence[Result]):
    """Best first. A slice is Results too."""

    def __init__(self, items: Iterable[Result], images: Images) -> None:
        self._items, self._images = list(items), images

    def __len__(self) -> int:
        return len(self._items)

    @overload
    def __getitem__(self, position: int) -> Result: ...
    @overload
    def __getitem__(self, position: slice) -> Results: ...
    def __getitem__(self, position: int | slice) -> Result | Results:
        if isinstance(position, slice):
            return Results(self._items[position], self._images)
        return self._items[position]

    def __repr__(self) -> str:
        return f"<Results: {[result.name for result in self._items]}>"

    def _repr_html_(self) -> str:
        tiles = "".join(self._tile(position) for position in range(min(len(self), MOST_SHOWN)))
        rest = len(self) - MOST_SHOWN
        note = f"<p>and {rest:,} more: slice to see them</p>" if rest > 0 else ""
        return f'<div style="{_GRID}">{tiles}</div>{note}' if self else "<p>No results</p>"

    def _tile(self, position: int) -> str:
        result = self._items[position]
        x0, y0, x1, y1 = result.box
        polygons = result.outline or [[(x0, y0), (x1, y0), (x1, y1), (x0, y1)]]
        path = "".join("M" + "L".join(f"{x:g} {y:g}" for x, y in line) + "Z" for line in polygons)
        # Light on dark, so that it shows on any picture.
        strokes = "".join(
            f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}" '
            'stroke-linejoin="round" vector-effect="non-scaling-stroke"/>'
            for colour, width in (("#000", 4), ("#ffd60a", 2))
        )
        jpeg = b64encode(self._images.thumbnail(result)).decode()
        name = escape(result.paths[0] if result.paths else result.name or result.id)
        return (
            f'<figure style="margin:0;min-width:0" title="{name}">'
            f'<svg viewBox="0 0 {result.width} {result.height}" width="100%" height="160" '
            f'role="img" aria-label="{name}"><image href="data:image/jpeg;base64,{jpeg}" '
            f'width="{result.width}" height="{result.height}" preserveAspectRatio="none"/>'
            f'{strokes}</svg><figcaption style="{_CAPTION}"><b>{position}</b> {name}</figcaption>'
            "</figure>"
        )
