from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from patchseek.glimpses import glimpse_of, unpack
from patchseek.reading import decode
from patchseek_gateway.searching import folding
from patchseek_gateway.searching.twins import LARGEST_GROUP, Shots, group_twins


def grouped(pictures, seconds=np.nan):
    count = len(pictures)
    glimpses = unpack([glimpse_of(picture) for picture in pictures])
    sizes = np.array([picture.size for picture in pictures])
    return group_twins(Shots(glimpses, sizes, np.full(count, seconds), np.zeros(count)))


def background():
    coarse = np.random.default_rng(0).integers(90, 200, (5, 6, 3), dtype=np.uint8)
    return Image.fromarray(coarse).resize((320, 240), Image.Resampling.BICUBIC)


def test_copies_and_bursts_fold_and_a_later_shot_does_not(service, session):
    reply = service.get(f"{session}/results", fold=True, folder="twins", outline=True)
    tiles = [sorted(one["name"] for one in (tile, *tile["similar"])) for tile in reply["items"]]
    assert sorted(tiles) == [
        ["burst-0.jpg", "burst-1.jpg", "burst-2.jpg"],
        ["copy-a.png", "copy-b.jpg", "copy-c.png"],
        ["later.jpg"],
    ]
    assert (reply["total"], reply["images"]) == (3, 7)
    assert all(one["score"] <= tile["score"] for tile in reply["items"] for one in tile["similar"])


def test_folded_pages_fit_together_and_lose_nothing(service, session, ids):
    plain, whole = service.ranked(session), service.get(f"{session}/results", fold=True)
    service.mark(session, {ids["twins/copy-a.png"]: "no"})
    pages = [
        service.get(f"{session}/results", fold=True, ranking=whole["ranking"], offset=at, limit=17)
        for at in range(0, whole["total"] + 17, 17)
    ]
    assert [tile for page in pages for tile in page["items"]] == whole["items"]
    shown = [one["image"] for tile in whole["items"] for one in (tile, *tile["similar"])]
    assert sorted(shown) == sorted(plain)
    leads = [tile["image"] for tile in whole["items"]]
    assert leads == [image for image in plain if image in leads]


@pytest.mark.parametrize("seconds", [np.nan, 0], ids=["undated", "in one second"])
def test_small_objects_on_one_background_stay_apart(seconds):
    pictures = [background() for _ in range(4)]
    # The last two differ in hue and not in brightness.
    for picture, colour in zip(pictures[1:], ["black", (200, 0, 0), (0, 102, 0)], strict=True):
        ImageDraw.Draw(picture).ellipse((150, 100, 166, 116), colour)
    assert grouped(pictures, seconds) == [[0], [1], [2], [3]]


def test_a_group_has_a_largest_size():
    groups = grouped([background()] * (LARGEST_GROUP + 5))
    assert [len(group) for group in groups] == [LARGEST_GROUP, 5]


@pytest.mark.parametrize("kind", ["leaves/leaf15", "plankton/diatom_chain_string", "objects/apple"])
def test_real_specimens_stay_apart(shared_data, kind):
    pictures = [decode(file, 192).image for file in sorted((shared_data / kind).iterdir())]
    assert len(grouped(pictures)) == len(pictures) > 20


def test_pages_fit_together_across_stretches_and_past_the_folded_ranks(monkeypatch):
    monkeypatch.setattr(folding, "STRETCH", 10)
    monkeypatch.setattr(folding, "FOLDED_RANKS", 30)
    results = SimpleNamespace(
        order=lambda _, offset, limit: (np.arange(47)[offset : offset + limit], 47),
        at=lambda _, rows, outlines=False: [{"row": row} for row in rows],
    )
    pinned = SimpleNamespace(ranking=SimpleNamespace(token="one"))
    expected = [[row, row + 1] for row in range(0, 30, 2)] + [[row] for row in range(30, 47)]
    for offset, limit in np.random.default_rng(0).integers((0, 1), 40, (50, 2)).tolist():
        pager = folding.Folding(None, results)
        pager._grouped = lambda _, rows: rows.reshape(-1, 2).tolist()
        page = pager.page(pinned, offset, limit, False)
        tiles = [[one["row"] for one in (tile, *tile["similar"])] for tile in page["items"]]
        assert tiles == expected[offset : offset + limit]
        assert page["total"] == 32 if offset + limit >= 15 else page["total"] >= 32
