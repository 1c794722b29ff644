import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score, roc_auc_score

from patchseek_cli.research import measures
from patchseek_cli.research.retrieval import Query, fixed_draws


@pytest.mark.parametrize("seed", range(3))
def test_measures_agree_with_scikit_learn_and_scipy(seed):
    rng = np.random.default_rng(seed)
    scores, truth = rng.random(50), rng.random(50) < 0.3
    precision = measures.average_precision(truth[np.argsort(-scores)])
    assert precision == pytest.approx(average_precision_score(truth, scores))
    tied = scores.round(1)
    assert measures.area_under_roc(tied, truth) == pytest.approx(roc_auc_score(truth, tied))
    best = max(np.mean((tied > cut) == truth) for cut in np.arange(-0.05, 1.1, 0.1))
    assert np.mean((tied > measures.best_threshold(tied, truth)) == truth) == best
    mean, _, margin = measures.mean_and_spread(np.append(scores, np.nan))
    interval = stats.ttest_1samp(scores, 0).confidence_interval()
    assert (mean - margin, mean + margin) == pytest.approx(tuple(interval))


def test_the_imabag_split_has_the_papers_sizes_and_never_tests_a_training_image():
    classes = {str(label): np.arange(500) // 100 == label for label in range(5)}
    draws = fixed_draws(classes, examples=10, runs=10, shown=100, seed=0)
    assert len(draws) == 50
    for draw in draws:
        assert (len(draw.tested), draw.relevant[draw.tested].sum()) == (400, 80)
        assert sorted(draw.marks.values()) == [False] * 10 + [True] * 10
        assert not set(draw.marks) & set(draw.tested)
    perfect = draw.play(lambda marks: draw.relevant * 1.0)
    assert list(perfect.scores.values()) == [0.8, 1, 1]


@pytest.mark.parametrize(("fresh", "marks_seen"), [(False, [1, 16, 24]), (True, [1, 17, 33])])
def test_feedback_on_a_fixed_ranking_has_a_known_answer(fresh, marks_seen):
    seen = []

    def in_row_order(marks):
        seen.append(len(marks))
        return -np.arange(100.0)

    scores = Query("even", "0", 0, np.arange(100) % 2 == 0, 2, fresh).play(in_row_order).scores
    assert seen == marks_seen
    hits = [scores["Hits in 16, marked images counted", f"Round {n}"] for n in range(3)]
    assert hits == ([8, 12, 16] if fresh else [8, 12, 14])
    assert scores["Hits in 16, unseen images", "Round 2"] == 8
    assert scores["mAP, marked images counted", "Round 0"] == 0.5
