import io
import shutil
import sqlite3
from contextlib import closing

from patchseek.settings import Settings
from patchseek.store import FolderStore
from patchseek_cli.hosting.repairing import clear_damage
from patchseek_gateway.catalogue.database import Database
from patchseek_gateway.indexing.sweeper import Sweeper
from support.pictures import disc, paint_folder
from support.service import QUICK, Service, run_cli


def scores(service, session):
    return {r["image"]: round(r["score"], 3) for r in service.get(f"{session}/results")["items"]}


def query(data, statement):
    with closing(sqlite3.connect(data / "catalogue.sqlite")) as catalogue:
        return catalogue.execute(statement).fetchall()


def test_a_backup_taken_while_serving_restores_the_users_work(tmp_path):
    folder, picture = paint_folder(tmp_path / "photos", each=3), io.BytesIO()
    disc("red", 50).save(picture, "PNG")
    with Service(folder, tmp_path / "data") as service:
        ids = service.ready() and service.ids()
        upload = service.call("POST", "/images", files={"file": ("q.png", picture.getvalue())})
        session = service.start({"image": upload["id"], "box": [20, 10, 140, 110]}, name="Reds")
        marks = {ids["red/1.png"]: "yes", ids["blue/0.png"]: "no"}
        service.mark(session, marks)
        concept = service.post("/concepts", session=session.rpartition("/")[2], name="Red")
        (folder / "blue/0.png").unlink()
        before = service.rescan() and service.ranked(session)
        backup = run_cli("backup", tmp_path / "copy", "--data", tmp_path / "data")
        assert "1 sessions, 3 marks, 1 concepts, 1 uploads" in backup.stdout, backup.stderr
        assert "not empty" in run_cli("backup", folder, "--data", tmp_path / "data").stderr
    (tmp_path / "data").rename(tmp_path / "lost")

    with Service(folder, tmp_path / "copy") as service:
        service.ready(indexed=8)
        assert (service.marks(session), service.get(session)["name"]) == (marks, "Reds")
        assert service.ranked(session)[:2] == before[:2]
        assert [one["id"] for one in service.get("/concepts")["items"]] == [concept["id"]]
        assert service.http.get(f"/images/{ids['red/2.png']}/thumbnail").is_success


def test_doctor_rebuilds_what_is_derived(tmp_path):
    folder, data = paint_folder(tmp_path / "photos"), tmp_path / "data"
    with Service(folder, data) as service:
        ids = service.ready() and service.ids()
        disc("red", 50).save(folder / "later.png")
        service.rescan()
        session = service.start({"image": ids["red/0.png"], "box": [20, 10, 140, 110]})
        service.mark(session, {ids["green/0.png"]: "no"})
        before = scores(service, session)
        assert run_cli("doctor", "--check", "--data", data).returncode == 0
        assert "stop it" in run_cli("doctor", "--data", data).stderr

    [(first_shard,)] = query(data, "SELECT blob FROM shards WHERE first_row = 0")
    [(box_bag,)] = query(data, "SELECT blob FROM loose_bags")
    previews = {file: file.read_bytes() for file in (data / "store/previews").glob("*/*")}
    for file in (data / "store" / first_shard, *previews):
        file.write_bytes(file.read_bytes()[:-100])
    for file in (data / "store" / box_bag, *list(previews)[::3]):
        file.unlink()
    check = run_cli("doctor", "--check", "--data", data)
    assert check.returncode == 1 and check.stdout.count("Found") == 3
    # The doctor looks after the folder that it was given, whichever server the shell points at.
    repair = run_cli("doctor", "--data", data, env=QUICK | {"PATCHSEEK_URL": service.url})
    assert repair.returncode == 0 and "sound" in repair.stdout, repair.stderr
    assert query(data, "SELECT state, count(*) FROM entries GROUP BY 1") == [("stored", 19)]
    assert {file: file.read_bytes() for file in previews} == previews

    with Service(folder, data) as service:
        assert service.ready(indexed=19) and scores(service, session) == before


def test_doctor_finishes_an_interrupted_repair_and_says_what_it_cannot_rebuild(tmp_path):
    folder, data = paint_folder(tmp_path / "photos", each=1), tmp_path / "data"
    assert run_cli("index", folder, "--data", data, env=QUICK).returncode == 0
    shutil.rmtree(data / "store/bags")
    assert clear_damage(Settings(data=data)).shards
    assert run_cli("doctor", "--data", data, env=QUICK).returncode == 0
    shutil.rmtree(data / "store/previews")
    folder.rename(tmp_path / "unplugged")
    repair = run_cli("doctor", "--data", data, env=QUICK)
    assert repair.returncode == 1, repair.stderr
    assert "Not repaired: images with a missing or damaged preview (3)." in repair.stdout
    assert query(data, "SELECT count(*) FROM entries WHERE present AND row >= 0") == [(3,)]


def test_the_sweeper_takes_only_our_blobs_that_stay_unused(tmp_path):
    database, store = Database(tmp_path), FolderStore(tmp_path / "store")
    pinned, live, old, new = (digit * 32 for digit in "1234")
    kept = {f"prepared/{pinned}", f"work/{live}", f"work/{live}-0", "work/thesis.pdf"}
    for key in {*kept, f"prepared/{old}", f"bags/{old}", f"work/{old}.draft"}:
        store.put(key, b"")
    sweeper = Sweeper(database, store, {live}, lambda: [f"prepared/{pinned}"], list)
    sweeper.sweep()
    assert store.has(f"prepared/{old}")
    store.put(f"bags/{new}", b"")
    sweeper.sweep()
    assert set(store.keys("")) == kept | {f"bags/{new}"}
