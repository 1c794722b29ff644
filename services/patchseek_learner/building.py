"""Merging shards, and preparing an index for a learner."""

from __future__ import annotations

from dataclasses import replace

from patchseek.bags import BagSet
from patchseek.blobs import map_arrays, map_bags, write_arrays, write_bags
from patchseek.contract import check_prepared
from patchseek.index import Index
from patchseek.messages import Done, Manifest, MergeRequest, PrepareRequest
from patchseek.store import Store
from patchseek.worker import Workshop, blamed_on, deadline


def map_index(store: Store, manifest: Manifest) -> Index:
    shards, left = [], manifest.rows
    for key in manifest.shards:
        shard = map_bags(store, key)
        shards.append(shard if len(shard) <= left else shard.between(0, left))
        left -= len(shard)
    prepared = map_arrays(store, manifest.prepared) if manifest.prepared else {}
    return Index(shards, manifest.metric, prepared)


def merge(workshop: Workshop, request: MergeRequest) -> Done:
    parts = [map_bags(workshop.store, key) for key in request.shards]
    write_bags(workshop.store, request.output, BagSet.join(parts))
    return Done()


def prepare(workshop: Workshop, request: PrepareRequest) -> Done:
    index = map_index(workshop.store, request.manifest)
    learner = workshop.learner(request.manifest.learner)
    with deadline(request.seconds), blamed_on(learner):
        previous = index.prepared or None
        prepared = check_prepared(learner.prepare(replace(index, prepared={}), previous))
    write_arrays(workshop.store, request.output, prepared)
    return Done()
