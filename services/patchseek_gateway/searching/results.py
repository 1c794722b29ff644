"""Asks a learner worker about a pinned ranking, and puts the answer in the user's terms."""

from __future__ import annotations

from typing import Any

import numpy as np
from pydantic import BaseModel
from sqlalchemy import Row

from patchseek.bags import Array
from patchseek.messages import Located, LocateRequest, Order, OrderRequest, Page, PageRequest
from patchseek_gateway.browsing import describe_images, images_at
from patchseek_gateway.bus import Bus, JobKilled, JobLost, Reply
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.refusals import Conflict, NotFound
from patchseek_gateway.searching.bag_finder import BagFinder
from patchseek_gateway.searching.boxes import outline_in_pixels, to_pixels
from patchseek_gateway.searching.rankings import Pinned


class Results:
    def __init__(self, database: Database, bus: Bus, bag_finder: BagFinder) -> None:
        self._database, self._bus, self._bag_finder = database, bus, bag_finder

    def page(
        self, pinned: Pinned, offset: int, limit: int, outlines: bool = False
    ) -> dict[str, Any]:
        ranking = pinned.ranking
        if not ranking.manifest.rows:
            return {"items": [], "total": 0, "images": 0, "ranking": ranking.token}
        request = PageRequest(ranking=ranking, offset=offset, limit=limit, outlines=outlines)
        page = self.ask(pinned, "page", request, Page)
        items = self._described(pinned, page)
        return {"items": items, "total": page.total, "images": page.total, "ranking": ranking.token}

    def order(self, pinned: Pinned, offset: int, limit: int) -> tuple[Array, int]:
        """A stretch of the ranking as rows of the index, and the whole ranking's length."""
        if not pinned.ranking.manifest.rows:
            return np.empty(0, np.int32), 0
        request = OrderRequest(ranking=pinned.ranking, offset=offset, limit=limit)
        order = self.ask(pinned, "order", request, Order)
        return np.frombuffer(order.rows, "<i4"), order.total

    def at(self, pinned: Pinned, rows: list[int], outlines: bool = False) -> list[dict[str, Any]]:
        """The results for these rows of the index."""
        if not rows:
            return []
        request = PageRequest(ranking=pinned.ranking, rows=rows, outlines=outlines)
        return self._described(pinned, self.ask(pinned, "page", request, Page))

    def _described(self, pinned: Pinned, page: Page) -> list[dict[str, Any]]:
        with self._database.reading() as connection:
            rows = images_at(connection, pinned.index.key, page.rows)
            items = describe_images(connection, rows, pinned.index.collection)
        for position, item in enumerate(items):
            size = item["width"], item["height"]
            item["image"], item["score"] = item["id"], page.scores[position]
            item["box"] = to_pixels(page.boxes[position], *size)
            if page.outlines:
                item["outline"] = outline_in_pixels(page.outlines[position], *size)
        return items

    def match(self, pinned: Pinned, image: Row) -> dict[str, Any]:
        """Where any image matches, be it marked, uploaded or in another collection."""
        rows = pinned.ranking.manifest.rows
        if not rows:
            raise Conflict("no image of this collection is indexed yet")
        bag = self._bag_finder.find(pinned.index, rows, [(image.key, None)]).get((image.key, None))
        if bag is None:
            raise NotFound(f"the file of image {image.id} is gone")
        located = self.ask(
            pinned, "locate", LocateRequest(ranking=pinned.ranking, bag=bag), Located
        )
        return {
            "image": image.id,
            "box": to_pixels(located.box, image.width, image.height),
            "outline": outline_in_pixels(located.outline, image.width, image.height),
            "heat": located.heat,
        }

    def ask(self, pinned: Pinned, task: str, request: BaseModel, reply_type: type[Reply]) -> Reply:
        """A second worker gets a try if the first one dies."""
        learner = pinned.ranking.manifest.learner
        try:
            return self._bus.call("rank", learner, request, reply_type, task, urgent=True)
        except (JobLost, JobKilled) as error:
            if isinstance(error, JobKilled) and error.timed_out:
                raise
        return self._bus.call("rank", learner, request, reply_type, task, urgent=True)
