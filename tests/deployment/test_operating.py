"""One running service, as an operator and a crowd of users see it."""

import re
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.needs import require
from support.pictures import COLOURS, paint_folder
from support.service import QUICK, Service, eventually

EACH = 20


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    home = tmp_path_factory.mktemp("operating")
    folder = paint_folder(home / "photos", EACH)
    with Service(folder, home / "data", env=QUICK | {"PATCHSEEK_LOG_LEVEL": "INFO"}) as running:
        running.ready(indexed=3 * EACH)
        yield running


def metrics(service):
    families = text_string_to_metric_families(service.http.get(f"{service.url}/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_eight_users_at_once_get_what_each_would_get_alone(service):
    ids = service.ids()
    colour_of = {image: path.partition("/")[0] for path, image in ids.items()}

    def search(user):
        colour, pages = list(COLOURS)[user % 3], []
        session = service.start(ids[f"{colour}/{user}.png"])
        for _ in range(4):
            items = service.get(f"{session}/results", limit=3)["items"]
            pages.append({item["image"]: item["score"] for item in items})
            assert {colour_of[item["image"]] for item in items} == {colour}
            service.mark(session, {item["image"]: "yes" for item in items})
        assert list(service.marks(session)) == [image for page in pages for image in page]
        return pages

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(search, range(8)))
    for user, pages in enumerate(together):
        # Shards may be merged meanwhile, and sums over them then round differently.
        assert search(user) == [pytest.approx(page, abs=1e-5) for page in pages]
    assert len({str(pages) for pages in together}) == 8


def test_a_rescan_reads_only_the_file_that_changed(service):
    require(hasattr(psutil.Process, "io_counters"), "this system does not count a process's reads")
    [gateway] = [p for p in service.members() if "patchseek gateway" in " ".join(p.cmdline())]
    large = 20_000_000
    for name in ("kept.png", "touched.png"):
        (service.folder / name).write_bytes(
            (service.folder / "red/0.png").read_bytes() + bytes(large)
        )
    service.rescan()

    def files_read_by(change):
        before = gateway.io_counters().read_chars
        change()
        service.rescan()
        return (gateway.io_counters().read_chars - before) // large

    assert files_read_by(lambda: None) == 0
    assert files_read_by((service.folder / "touched.png").touch) == 1


def test_metrics_count_images_rounds_queues_and_workers(service):
    before = metrics(service)
    service.ranked(service.start(service.ids()["red/0.png"]))
    after = metrics(service)
    assert after["patchseek_round_seconds_count",] == before["patchseek_round_seconds_count",] + 1
    assert after["patchseek_images_indexed_total",] >= 3 * EACH
    assert after["patchseek_images_waiting",] == after["patchseek_images_per_second",] == 0
    assert after["patchseek_worker_processes", "features"] >= 1
    assert after["patchseek_queue_depth", "describe"] == 0


def test_a_request_id_leads_to_its_job(service):
    session = service.start(service.ids()["red/0.png"])
    reply = service.http.get(f"{session}/results", headers={"X-Request-Id": "follow-me"})
    assert reply.headers["X-Request-Id"] == "follow-me"
    eventually(lambda: re.search(r"ranker request=follow-me job=[0-9a-f]{32} ", service.output()))
    assert re.search(r"gateway request=follow-me job=\S+ GET .*/results' 200", service.output())


def test_an_idle_service_is_asked_little(service):
    """`serve` follows the progress twice a second, and must not spin."""

    def polls():
        return service.output().count("GET '/api/v1/collections' 200")

    before = polls()
    with pytest.raises(psutil.TimeoutExpired):
        psutil.Process(service.process.pid).wait(1)
    assert polls() - before < 20
