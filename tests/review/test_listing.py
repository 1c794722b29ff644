import numpy as np
from sqlalchemy import select

from patchseek.ordering import varied_first
from patchseek_gateway import browsing
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.catalogue.tables import indexes


def test_rare_kinds_come_early():
    rng, kinds = np.random.default_rng(0), np.repeat(np.arange(5), [200, 60, 20, 10, 10])
    order = varied_first(rng.normal(size=(5, 32))[kinds] + rng.normal(0, 0.1, (300, 32)), 8)
    assert sorted(order) == list(range(300))
    assert set(kinds[order[:8]]) == set(range(5))


def test_varied_pages_hold_every_image_once(service, ids):
    pages = [
        service.get("/collections/photos/images", order="varied", offset=at, limit=25)["items"]
        for at in (0, 25, 50)
    ]
    assert sorted(image["id"] for page in pages for image in page) == sorted(ids.values())


def test_the_first_few_show_every_colour(service):
    first = service.get("/collections/photos/images", order="varied", name=".png", limit=5)["items"]
    folders = {image["paths"][0].rpartition("/")[0] or "green" for image in first}
    assert folders == {"red", "green", "blue", "twins"}


def test_a_large_collection_is_listed_in_the_same_order_as_a_small_one(service, monkeypatch):
    with Database(service.data).reading() as connection:
        index = connection.execute(select(indexes)).first()
        for filters in (browsing.Filters(), browsing.Filters(folder="red")):
            monkeypatch.setattr(browsing, "SORTED_IMAGES", 1000)
            small = browsing.list_images(connection, index, filters, "varied", 3, 20)
            monkeypatch.setattr(browsing, "SORTED_IMAGES", 0)
            assert browsing.list_images(connection, index, filters, "varied", 3, 20) == small
