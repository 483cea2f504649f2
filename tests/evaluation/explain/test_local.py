import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lime.lime_tabular import LimeTabularExplainer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import stressbench
from stressbench.evaluation.explain.black_box import BlackBox
from stressbench.evaluation.explain.lime import Lime, _told_apart, sample_seed
from tests.cohorts import FEATURES, make_cohort, run_on


def test_explanations_are_those_of_plain_lime_on_the_fold_that_held_the_row_out():
    frame = make_cohort(classes=("calm", "tense", "stress"))
    frame["a"] = 800 + 50 * frame["a"]
    run = run_on(frame, ["logistic_regression"], splits="loso", explain={"rows": [3, 100], "samples": 400, "seeds": 2})
    assert run.explanations["row"].tolist() == [3, 100]
    for found in run.explanations.itertuples():
        train = frame[frame["subject"] != frame["subject"][found.row]]
        values, row = train[FEATURES].to_numpy(), frame.loc[found.row, FEATURES].to_numpy(float)
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(values, train["label"])
        label = list(model.classes_).index(found.predicted)
        plain = [
            LimeTabularExplainer(values, random_state=sample_seed(0, number)).explain_instance(
                row, model.predict_proba, labels=[label], num_samples=400
            )
            for number in range(2)
        ]
        expected = np.mean([[weight for _, weight in sorted(one.local_exp[label])] for one in plain], axis=0)
        ours = run.explanation_weights.query(f"row == {found.row}").set_index("feature").loc[FEATURES]
        np.testing.assert_allclose(ours["weight"], expected, atol=1e-6)
        np.testing.assert_array_equal(ours["value"], row)
        assert found.r2 == pytest.approx(np.mean([one.score for one in plain]), abs=1e-6)
        assert found.local_output == pytest.approx(np.mean([one.local_pred for one in plain]), abs=1e-6)


def explainer_for(frame):
    run = run_on(frame, ["gaussian_nb"])
    box = BlackBox.of(stressbench.run(run.config_path, dry_run=True), run, "gaussian_nb", "kfold", 0)
    return box, Lime(box, 500, 0)


def test_the_model_sees_only_values_that_a_column_can_take(cohort, monkeypatch):
    # A third of `c` sits at its floor, which makes a bin of one value.
    frame = cohort.assign(c=cohort["c"].clip(lower=cohort["c"].quantile(0.35)) + 100, d=1 + (cohort["d"] > -1))
    box, explainer = explainer_for(frame)
    seen, outputs = [], BlackBox.outputs
    monkeypatch.setattr(BlackBox, "outputs", lambda self, values: seen.append(values) or outputs(self, values))
    for row in box.fold.test[:5]:
        explainer.fit(box.values([row])[0], np.array([0.5, 0.5]), 0, sample=0)
    [perturbed] = seen
    assert perturbed[:, 2].min() == frame["c"].min()
    assert set(perturbed[:, 3]) == {1, 2}


def test_each_condition_is_true_of_its_row(cohort):
    box, explainer = explainer_for(cohort.assign(a=cohort["a"] * 1e-5, b=cohort["b"] + 1e6))
    for values in box.values(box.fold.test):
        row = dict(zip(FEATURES, values, strict=True))
        for name, condition in zip(FEATURES, explainer.conditions(values), strict=True):
            slack = 0.5 if name == "b" else abs(row[name]) * 1e-3  # edges are rounded
            moved = ({name: row[name] + shift} for shift in (-slack, 0, slack))
            assert any(eval(condition.replace("≤", "<="), own) for own in moved), condition


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=3, unique=True))
def test_distinct_edges_read_differently(edges):
    shown = _told_apart(edges)
    assert len(set(shown)) == len(edges)
    np.testing.assert_allclose([float(text) for text in shown], edges, rtol=1e-3)
