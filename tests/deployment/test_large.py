"""What only matters with many shards or much data."""

import resource
import subprocess
import sys

import numpy as np
import psutil
import pytest

from patchseek import mapping
from patchseek.bags import Bag, BagSet
from patchseek.blobs import map_bags, write_bags
from patchseek.ordering import best_first
from patchseek.store import FolderStore
from support.needs import require


def test_a_large_index_leaves_memory_after_use(tmp_path, monkeypatch):
    require(sys.platform == "linux", "only Linux lists a process's resident pages by file")
    store = FolderStore(tmp_path)
    write_bags(store, "bags/a", BagSet.of([Bag(np.ones((1000, 1000), np.float32))]))
    bags = map_bags(store, "bags/a")

    def resident():
        maps = psutil.Process().memory_maps()
        return sum(one.rss for one in maps if one.path == str(tmp_path / "bags/a"))

    assert bags.instances.sum() == 1e6
    mapping.evict_spare_pages()
    assert resident() >= 4e6
    monkeypatch.setattr(mapping, "RESIDENT_BYTES", 1e6)
    mapping.evict_spare_pages()
    assert resident() == 0 and bags.instances.sum() == 1e6


def test_more_shards_than_the_usual_limit_of_open_files(tmp_path):
    for number in range(300):
        (tmp_path / str(number)).write_bytes(b"shard")
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    script = f"""
import pathlib, resource
from patchseek.mapping import map_file
resource.setrlimit(resource.RLIMIT_NOFILE, (100, {hard}))
print(len([map_file(path) for path in pathlib.Path().iterdir()]))
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"300\n"


@pytest.mark.parametrize("share_allowed", [1, 0.5, 0.01])
@pytest.mark.parametrize("levels", [1, 50, 10**6])
def test_a_page_of_many_rows_is_the_head_of_a_full_sort(share_allowed, levels):
    rng = np.random.default_rng(levels)
    scores = rng.integers(levels, size=20_000).astype(np.float32)
    allowed = rng.random(len(scores)) < share_allowed
    expected = sorted(np.flatnonzero(allowed).tolist(), key=lambda row: -scores[row])
    for count in (0, 1, 16, 300, 1000, 30_000):
        assert best_first(scores, allowed, count).tolist() == expected[:count]
