from support.pictures import disc, paint_folder
from support.probed import Probed


def test_an_image_that_kills_or_hangs_a_worker_is_quarantined_alone(tmp_path):
    folder = paint_folder(tmp_path / "photos", each=4)
    disc("red", 70).save(folder / "green/crash.png")
    disc("red", 71).save(folder / "green/hang.png")
    with Probed(folder, tmp_path / "data", PATCHSEEK_IMAGE_TIMEOUT=2) as service:
        assert service.ready()["indexed"] == 12
        crash, hang = service.get("/collections/photos/problems")["items"]
        assert (crash["path"], hang["path"]) == ("green/crash.png", "green/hang.png")
        assert "quarantined" in crash["reason"] and "'probe'" in crash["reason"]
        assert "time limit" in hang["reason"]
        service.probe_log.with_suffix(".cured").touch()
        service.post("/collections/photos/retry")
        service.ready(indexed=14, failed=0)
