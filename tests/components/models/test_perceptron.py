import numpy as np

from tests.cohorts import make_cohort, run_on, score_of
from tests.workspaces import THREE_CLASSES, workspace_of


def test_perceptron_follows_the_delta_rule_row_by_row(cohort):
    work = workspace_of(cohort, {"type": "perceptron", "epochs": 3, "learning_rate": 0.05})
    weights, rng = np.zeros(5), np.random.default_rng(work.seed)
    for row in np.concatenate([rng.permutation(150) for _ in range(3)]):
        inputs, desired = np.append(work.features[row], 1), 2 * work.labels[row] - 1
        output = np.tanh(weights @ inputs)
        weights += 0.05 * (desired - output) * (1 - output**2) * inputs
    outputs = np.tanh(work.test @ weights[:-1] + weights[-1])
    np.testing.assert_allclose(work.predicted(work.owner).probabilities[:, 1], (1 + outputs) / 2)


def test_perceptron_learns_three_classes_and_saves_its_curve():
    frame = make_cohort(classes=THREE_CLASSES, effect=0)
    frame["a"] += 6 * (frame["label"] == "calm")
    frame["b"] += 6 * (frame["label"] == "stress")
    run = run_on(frame, {"unit": {"type": "perceptron", "epochs": 20}}, splits="holdout")
    assert score_of(run, "unit", "holdout") > 0.95
    curve = run.detail("epochs")["loss"]
    assert len(curve) == 20
    assert curve.iloc[-1] < curve.iloc[0] / 2
