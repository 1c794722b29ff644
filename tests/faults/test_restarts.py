import signal
import tempfile
from pathlib import Path

from support.pictures import paint_folder
from support.probed import Probed
from support.service import eventually


def test_indexing_is_searchable_meanwhile_and_resumes_after_a_stop(tmp_path):
    folder, data = paint_folder(tmp_path / "photos", each=20), tmp_path / "data"
    with Probed(folder, data, PROBE_SECONDS=0.5) as service:
        progress = eventually(
            lambda: (c := service.collection())["indexed"] > 5 and c["rate"] and c
        )
        assert (progress["state"], progress["found"]) == ("indexing", 60)
        assert progress["seconds_left"] > 0
        done = service.ids()
        example, other = list(done.values())[:2]
        session = service.start(example)
        assert set(service.ranked(session)) >= set(done.values()) - {example}
        service.mark(session, {other: "yes"})
        service.stop(signal.SIGINT)
        assert service.process.returncode == 0 and "Traceback" not in service.output()
    before = len(service.described())

    with tempfile.TemporaryDirectory() as scratch:
        with Probed(folder, data, TMPDIR=scratch) as service:
            service.ready(indexed=60)
            assert not set(service.described()[before:]) & set(done)
            assert service.marks(session) == {other: "yes"}
            ranking = service.get(f"{session}/results")["items"]
        assert list(Path(scratch).iterdir()) == []
    before = len(service.described())

    with Probed(folder.rename(tmp_path / "renamed"), data) as service:
        service.ready(name="photos", indexed=60)
        assert service.ranked(session) == [result["image"] for result in ranking]
        assert len(service.described()) == before
