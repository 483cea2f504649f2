import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from stressbench.components.metrics import metrics
from stressbench.targets.answers import Answers

LABEL_PAIRS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=40)


def score(name, true, predicted, scores=None, positive=None):
    return metrics.parse(name).score(
        Answers(np.array(true), np.array(predicted), scores, 4, positive, subjects=np.arange(len(true)) % 2)
    )


@given(LABEL_PAIRS)
def test_metrics_equal_scikit_learn_over_the_true_classes(pairs):
    true, predicted = np.array(pairs).T
    assert score("accuracy", true, predicted) == pytest.approx(sk.accuracy_score(true, predicted))
    for suffix, labels, average in [
        ("", true, "macro"),
        ("_weighted", true, "weighted"),
        ("_binary", true[0], "macro"),
    ]:
        expected = sk.precision_recall_fscore_support(
            true, predicted, labels=np.unique(labels), average=average, zero_division=0
        )
        ours = [score(name + suffix, true, predicted, positive=true[0]) for name in ("precision", "recall", "f1")]
        assert ours == pytest.approx(expected[:3])
    if len(set(true)) > 1:
        assert score("mcc", true, predicted) == pytest.approx(sk.matthews_corrcoef(true, predicted))
        specificity = sk.recall_score(true != true[0], predicted != true[0])
        assert score("specificity", true, predicted, positive=true[0]) == pytest.approx(specificity)


@given(st.integers(0, 1000))
def test_auc_equals_scikit_learn_with_tied_scores(seed):
    rng = np.random.default_rng(seed)
    true = rng.permutation(np.arange(30) % 4)
    scores = rng.multinomial(3, [0.25] * 4, size=30) / 3
    assert score("roc_auc", true, true, scores) == pytest.approx(sk.roc_auc_score(true, scores, multi_class="ovr"))
    assert score("roc_auc", true, true, scores, positive=2) == pytest.approx(sk.roc_auc_score(true == 2, scores[:, 2]))


@pytest.mark.parametrize("name", metrics.all())
@given(LABEL_PAIRS)
def test_whether_a_metric_is_defined_depends_on_the_truth_alone(name, pairs):
    true, predicted = np.array(pairs).T
    assert np.isnan(score(name, true, predicted, positive=1)) == np.isnan(score(name, true, true, positive=1))


def test_one_true_class_is_undefined_and_constant_predictions_score_zero():
    assert np.isnan([score(name, [1, 1], [1, 0], positive=1) for name in ("mcc", "roc_auc", "specificity")]).all()
    assert np.isnan(score("sensitivity", [0, 0], [1, 0], positive=1))
    assert score("mcc", [0, 1, 1], [1, 1, 1]) == 0
