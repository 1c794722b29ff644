import csv
import io

import numpy as np
import pytest

from patchseek_gateway.sampling.estimates import NO, UNMARKED, UNSURE, YES, estimate
from patchseek_gateway.sampling.strata import draw_more, stratum_edges, tally
from support.pictures import paint_folder
from support.service import Service

NOTHING = np.array([], int)


def pending(service, session):
    return service.get(f"{session}/sample", pending=True)["items"]


def answer(service, session, items):
    labels = {one["image"]: "yes" if one["paths"][0][:4] == "red/" else "no" for one in items}
    service.mark(session, labels)
    return list(labels.values()).count("yes")


def sampled(truth, rng, size=100):
    sample = draw_more(len(truth), NOTHING, size, rng)
    labels = np.full(len(truth), UNMARKED)
    labels[sample] = np.where(truth[sample], YES, NO)
    return labels, sample


def test_from_sample_to_cutoff(service, session):
    assert service.get(f"{session}/estimate")["state"] == "none"
    assert service.http.get(f"{session}/export?cutoff=true").status_code == 409
    drawn = service.post(f"{session}/sample", size=20)
    assert (drawn["state"], drawn["pending"], drawn["found"]) == ("marking", 20, 3)
    items = pending(service, session)
    found = answer(service, session, items[1:])
    assert service.get(f"{session}/estimate")["left"] is None
    found += answer(service, session, items[:1])

    reply = service.get(f"{session}/estimate")
    assert (reply["state"], reply["found"]) == ("ready", 3 + found)
    assert reply["left"]["low"] <= 9 - found <= reply["left"]["high"] < 15
    exported = service.http.get(f"{session}/export?cutoff=true&content=ranking")
    rows = list(csv.DictReader(io.StringIO(exported.text.lstrip("\ufeff"))))
    assert len(rows) == reply["cutoff"]["count"] < 15
    assert service.ranked(session, cutoff=True) == [row["image"] for row in rows]

    assert service.post(f"{session}/sample", size=1000)["left"] == reply["left"]
    answer(service, session, pending(service, session))
    done = service.get(f"{session}/estimate")
    assert (done["left"]["high"], done["cutoff"], done["found"]) == (0, None, 12)


def test_a_sample_keeps_to_its_filters(service, session):
    assert service.post(f"{session}/sample", size=10, folder="blue")["population"] == 11
    assert all(one["paths"][0].startswith("blue/") for one in pending(service, session))
    assert service.http.post(f"{session}/sample", json={"folder": "red"}).status_code == 409
    service.call("DELETE", f"{session}/sample")
    assert service.post(f"{session}/sample", folder="red")["population"] == 9


def test_samples_and_concepts_survive_a_restart(tmp_path):
    folder = paint_folder(tmp_path / "photos")
    with Service(folder, tmp_path / "data") as service:
        service.ready()
        session = service.start(service.ids()["red/0.png"])
        concept = service.post("/concepts", session=session.rpartition("/")[2])
        service.post(f"{session}/sample", size=10)
        answer(service, session, pending(service, session))
        service.post(f"{session}/sample", size=10)
        before = service.get(f"{session}/estimate"), pending(service, session)
    with Service(folder, tmp_path / "data") as service:
        assert (service.get(f"{session}/estimate"), pending(service, session)) == before
        assert len(service.ranked(service.start(concept=concept["id"]))) == 18


@pytest.mark.parametrize("population", [1, 5, 99, 1000, 50_000])
def test_draws_never_repeat_and_extending_allots_as_one_draw_would(population):
    rng, edges = np.random.default_rng(population), stratum_edges(population)
    first = draw_more(population, NOTHING, 40, rng)
    both = np.concatenate([first, draw_more(population, first, 60, rng)])
    assert len(set(both)) == len(both) == min(100, population)
    assert (tally(edges, both) == tally(edges, draw_more(population, NOTHING, 100, rng))).all()


@pytest.mark.parametrize(
    "rate",
    [lambda rank: 1 / (1 + (rank / 80) ** 2), lambda rank: 0 * rank + 0.1],
    ids=["a good ranking", "a ranking by chance"],
)
def test_intervals_cover_the_truth(rate):
    rng, covered = np.random.default_rng(0), []
    for _ in range(60):
        truth = rng.random(3000) < rate(np.arange(3000))
        labels, sample = sampled(truth, rng)
        left, _ = estimate(labels, sample)
        covered.append(left.low <= truth[labels == UNMARKED].sum() <= left.high)
    assert np.mean(covered) >= 0.85


def test_marks_outside_the_sample_are_only_subtracted():
    truth = np.arange(2000) < 300
    labels, sample = sampled(truth, np.random.default_rng(0))
    before, _ = estimate(labels, sample)
    labels[np.flatnonzero(labels == UNMARKED)[:50]] = YES
    after, _ = estimate(labels, sample)
    assert (after.low, after.high) == (before.low - 50, before.high - 50)


def test_unsure_marks_widen_the_interval():
    labels, sample = sampled(np.arange(2000) < 100, np.random.default_rng(0))
    sure, _ = estimate(labels, sample)
    labels[sample[::5]] = UNSURE
    unsure, _ = estimate(labels, sample)
    assert unsure.low < sure.low <= sure.high < unsure.high
