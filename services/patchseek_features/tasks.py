"""The `describe` task."""

from __future__ import annotations

import time

from patchseek.bags import Bag, BagSet
from patchseek.blobs import write_bags
from patchseek.contract import check_bag, shape_of
from patchseek.errors import PluginError
from patchseek.messages import BatchRequest, Described
from patchseek.worker import Role, Workshop, blamed_on, deadline
from patchseek.working import read_working


def describe(workshop: Workshop, request: BatchRequest) -> Described:
    assert request.generator is not None
    generator = workshop.generator(request.generator, fetch=True)
    began = time.monotonic()
    working = read_working(workshop.store, request.working, [i.path for i in request.images])
    bags: dict[int, Bag] = {}
    errors, shape = [], None
    for position, (picture, regions) in working.items():
        box = request.images[position].box
        try:
            with deadline(request.seconds_per_image), blamed_on(generator):
                bag = check_bag(
                    generator.describe_box(picture, box)
                    if box
                    else generator.describe(picture, regions)
                )
                shape = shape or shape_of(bag)
                if shape_of(bag) != shape:
                    raise PluginError(f"it gave {shape_of(bag)}, but earlier {shape}")
            bags[position] = bag
        except PluginError as error:
            errors.append((position, str(error)))
    if bags:
        write_bags(workshop.store, request.shard, BagSet.of(list(bags.values())))
        workshop.store.release(request.shard)
    seconds = time.monotonic() - began
    return Described(stored=list(bags), errors=errors, shape=shape, seconds=seconds)


ROLES = [Role("features", "describe", "generator", {"describe": (BatchRequest, describe)})]
