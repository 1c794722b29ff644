"""Answering rounds. The caches only save time: every request carries all that it needs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
from cachetools import LRUCache

from patchseek.bags import Array, Bag, BagSet
from patchseek.blobs import map_bags
from patchseek.index import Index
from patchseek.learner import DrawnBox, Example
from patchseek.messages import (
    BagRef,
    Located,
    LocateRequest,
    Manifest,
    Order,
    OrderRequest,
    Page,
    PageRequest,
    Ranking,
    VarietyRequest,
)
from patchseek.ordering import varied_first
from patchseek.store import Store
from patchseek.worker import Workshop, blamed_on, deadline
from patchseek_learner.building import map_index
from patchseek_learner.fitted import Fitted
from patchseek_learner.outlines import outline_of

VARIED_IMAGES = 96


_indexes: LRUCache[tuple[int, str], tuple[Manifest, Index]] = LRUCache(4)
_fitted: LRUCache[str, Fitted] = LRUCache(8)


def page(workshop: Workshop, request: PageRequest) -> Page:
    ranking = request.ranking
    with deadline(ranking.seconds):
        fitted = fit(workshop, ranking)
        with blamed_on(workshop.learner(ranking.manifest.learner)):
            if request.rows is None:
                rows = fitted.rows(request.offset, request.limit)
            else:
                rows = np.array(request.rows, np.int64)
            bags = fitted.index.take(rows)
            return Page(
                total=fitted.total,
                rows=rows.tolist(),
                scores=fitted.scores(rows).tolist(),
                boxes=fitted.boxes(bags).tolist() if len(rows) else [],
                outlines=[outline_of(fitted.heat(b)) for b in bags] if request.outlines else None,
            )


def order(workshop: Workshop, request: OrderRequest) -> Order:
    with deadline(request.ranking.seconds):
        fitted = fit(workshop, request.ranking)
        with blamed_on(workshop.learner(request.ranking.manifest.learner)):
            rows = fitted.rows(request.offset, request.limit)
    return Order(total=fitted.total, rows=rows.astype("<i4").tobytes())


def vary(workshop: Workshop, request: VarietyRequest) -> Order:
    index, rows = map_index(workshop.store, request.manifest), np.array(request.rows, "<i4")
    order = varied_first(index.take(rows).whole, VARIED_IMAGES)
    return Order(total=len(rows), rows=rows[order].tobytes())


def locate(workshop: Workshop, request: LocateRequest) -> Located:
    ranking = request.ranking
    with deadline(ranking.seconds):
        fitted = fit(workshop, ranking)
        [bag] = load_bags(workshop.store, fitted.index, [request.bag])
        with blamed_on(workshop.learner(ranking.manifest.learner)):
            heat, box = fitted.heat(bag), fitted.boxes(BagSet.of([bag]))[0]
    rounded = heat.astype(np.float64).round(3).tolist()
    return Located(box=box.tolist(), outline=outline_of(heat), heat=rounded)


def fit(workshop: Workshop, ranking: Ranking) -> Fitted:
    if ranking.token not in _fitted:
        index = _index_of(workshop.store, ranking.manifest)
        examples = _examples_of(workshop.store, index, ranking)
        learner = workshop.learner(ranking.manifest.learner)
        with blamed_on(learner):
            model = learner.fit(index, examples)
        _fitted[ranking.token] = Fitted(index, model, _allowed_rows(ranking))
    return _fitted[ranking.token]


def load_bags(store: Store, index: Index, references: Sequence[BagRef]) -> list[Bag]:
    shard = cache(lambda key: map_bags(store, key))
    return [index[ref] if isinstance(ref, int) else shard(ref[0])[ref[1]] for ref in references]


def _index_of(store: Store, manifest: Manifest) -> Index:
    key = manifest.index, manifest.learner.fingerprint
    if key not in _indexes or _indexes[key][0] != manifest:
        # Models hold on to their index, and with it an older version's memory.
        _fitted.clear()
        _indexes[key] = manifest, map_index(store, manifest)
    return _indexes[key][1]


def _examples_of(store: Store, index: Index, ranking: Ranking) -> list[Example]:
    lessons = ranking.lessons
    drawn = iter(load_bags(store, index, [ref for one in lessons for _, ref in one.drawn]))
    outside = [lesson.bag for lesson in lessons if not isinstance(lesson.bag, int)]
    bags, examples = iter(load_bags(store, index, outside)), []
    for lesson in lessons:
        boxes = tuple(DrawnBox(box, next(drawn)) for box, _ in lesson.drawn)
        if isinstance(lesson.bag, int):
            examples.append(Example.at(index, lesson.bag, lesson.positive, boxes))
        else:
            examples.append(Example(next(bags), lesson.positive, None, boxes))
    return examples


def _allowed_rows(ranking: Ranking) -> Array:
    rows = ranking.manifest.rows
    if ranking.only is None:
        allowed = np.ones(rows, bool)
    else:
        allowed = np.unpackbits(np.frombuffer(ranking.only, np.uint8), count=rows).view(bool)
    allowed[ranking.hidden] = False
    allowed.flags.writeable = False
    return allowed
