from patchseek_cli.demo_pictures import paint_collection, scenes
from support.service import QUICK, Service

# The first burst ends here.
COUNT = 26


def test_the_demo_serves_dated_pictures_with_a_burst(tmp_path):
    env = QUICK | {"PATCHSEEK_CACHE": str(tmp_path)}
    with Service(None, tmp_path / "data", "--count", COUNT, command="demo", env=env) as service:
        service.ready(indexed=COUNT, failed=0, skipped=0)
        ids, planned = service.ids(), scenes(COUNT)
        tiles = service.get(f"{service.start(ids[planned[0].path])}/results", fold=True)["items"]
    assert set(ids) == {scene.path for scene in planned}
    assert all(tile["taken"] and tile["camera"] == "Patchseek demo" for tile in tiles)
    [stack] = [[tile, *tile["similar"]] for tile in tiles if tile["similar"]]
    assert {image["paths"][0] for image in stack} == {scene.path for scene in planned[-3:]}


def test_a_second_start_paints_only_what_is_missing(tmp_path):
    paint_collection(tmp_path, 2)
    lost, kept = (tmp_path / scene.path for scene in scenes(2))
    content, written = lost.read_bytes(), kept.stat().st_mtime_ns
    lost.unlink()
    paint_collection(tmp_path, 2)
    assert (lost.read_bytes(), kept.stat().st_mtime_ns) == (content, written)
