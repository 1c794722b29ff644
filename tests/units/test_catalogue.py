from types import SimpleNamespace

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from PIL import Image, ImageOps

from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.tables import metadata
from patchseek_gateway.indexing.merging import LARGEST_SHARD, plan_merges
from patchseek_gateway.scanning.edits import turn_box


def test_the_migrations_give_the_declared_tables(tmp_path):
    with Database(tmp_path).reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_merging_keeps_shards_few_and_rewrites_little():
    rng, sizes, rewritten = np.random.default_rng(0), [], 0
    for _ in range(400):
        sizes += rng.integers(1, 64, rng.integers(1, 20)).tolist()
        for run in reversed(plan_merges(sizes)):
            sizes[run.start : run.stop] = [sum(sizes[run.start : run.stop])]
            rewritten += sizes[run.start]
    assert max(sizes) <= LARGEST_SHARD and len(sizes) < 20
    assert rewritten < 10 * sum(sizes)


@pytest.mark.parametrize("new", range(1, 9))
@pytest.mark.parametrize("old", range(1, 9))
def test_a_box_follows_a_changed_orientation_tag(old, new):
    def shown(orientation):
        stored = Image.new("L", (40, 30))
        stored.paste(255, (3, 5, 14, 9))
        stored.getexif()[0x0112] = orientation
        image = ImageOps.exif_transpose(stored)
        frame = SimpleNamespace(width=image.width, height=image.height, orientation=orientation)
        return list(image.getbbox()), frame

    (box, before), (expected, after) = shown(old), shown(new)
    assert turn_box(box, before, after) == expected
