from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import stressbench
from stressbench.components.neighbours import NeighbourClassifier
from stressbench.engine.execute import Executor
from tests.cohorts import make_cohort, predictions_of, run_on, score_of

QUICK = {"samples": 500, "seeds": 2}


def explained(run, **options):
    return stressbench.explain(run, report=False, **QUICK | options)


@pytest.mark.parametrize("model", ["knn", "svm", "decision_tree"])
def test_lime_and_permutation_find_the_planted_feature(model):
    frame = make_cohort(effect=0, individuality=0)
    frame["c"] += 5 * (frame["label"] == "stress")
    run = run_on(frame, [model], splits={"type": "kfold", "folds": 2}, explain=QUICK)
    assert run.explanations[["true", "predicted"]].to_numpy().tolist() == [["calm"] * 2, ["stress"] * 2]
    assert run.explanations["has_probabilities"].all() == (model != "svm")
    largest = run.explanation_weights.groupby("row").head(1)
    assert largest["feature"].tolist() == ["c", "c"]
    assert (largest["weight"] > 0.3).all()
    importance = run.importance.set_index("feature")
    assert importance["lime"].idxmax() == "c"
    # Shuffling the only informative feature takes a near-perfect model to chance.
    assert importance.loc["c", "permutation"] == pytest.approx(0.5, abs=0.07)
    assert importance["permutation"].drop("c").abs().max() < 0.05


def test_a_row_gets_the_same_explanation_in_any_company(cohort):
    run = run_on(cohort, ["knn"])
    alone = explained(run, rows=7).explanation_weights
    together = explained(run, rows=np.array([150, 8, 7])).explanation_weights
    pd.testing.assert_frame_equal(together[together["row"] == 7].reset_index(drop=True), alone, check_exact=True)


def test_mistakes_are_explained_by_each_folds_own_winner_without_a_new_search(cohort, monkeypatch):
    models = {"knn": {"type": "knn", "search": {"n_neighbors": [1, 9, 25], "selector.k": [1, 3]}}}
    run = run_on(cohort, models, selector={"type": "anova", "k": 2})
    assert run.folds_of["knn", "kfold"]["parameters"].nunique() > 1
    monkeypatch.delattr(Executor, "search")
    found = explained(run, rows="mistakes", count=1000).explanations.set_index("row").sort_index()
    wrong = predictions_of(run, "knn").query("true != predicted").set_index("row").sort_index()
    assert found["predicted"].to_dict() == wrong["predicted"].to_dict()
    assert found["fold"].tolist() == wrong["fold"].tolist()
    np.testing.assert_allclose(found["output"], wrong[["p_calm", "p_stress"]].max(axis=1))


def test_text_columns_and_gaps_keep_their_own_words(cohort):
    frame = cohort.assign(mood=np.where(cohort["label"] == "calm", "at ease", "on edge"))
    frame.loc[0, "a"] = np.nan
    run = run_on(frame, ["logistic_regression"], selector={"type": "anova", "k": 3}, explain=QUICK | {"rows": 0})
    conditions = run.explanation_weights.set_index("feature")["condition"]
    assert conditions.iloc[0] == f"mood = {frame['mood'][0]}"
    assert conditions["a"].endswith("(missing)")
    assert "| mood |" in (table := Path("run/tables/importance.md").read_text())
    assert "100%" in table


def test_a_persons_constant_is_shuffled_between_people():
    frame = make_cohort(subjects=8, rows_each=10, effect=0)
    is_old = frame["subject"].isin(["s0", "s2", "s4", "s6"])
    frame = frame.assign(age=30 + 30 * is_old, label=np.where(is_old, "stress", "calm"))
    run = run_on(frame, ["decision_tree"], splits="loso", explain=QUICK)
    assert run.importance.set_index("feature").loc["age", "permutation"] > 0.35


def test_untrustworthy_explanations_say_so(cli):
    deaf = {"type": "decision_tree", "min_samples_leaf": 100}
    run_on(make_cohort(effect=0), {"noise": {"type": "knn", "n_neighbors": 1}, "deaf": deaf})
    status, out, _ = cli("explain", "run", "--model", "noise", "--model", "deaf", "--samples", 200, "--no-report")
    doubts = stressbench.load("run").explanations.groupby("model")["doubts"].agg(" ".join)
    assert status == 0
    assert "describes the model poorly" in doubts["noise"]
    assert "same output" in doubts["deaf"]
    assert "Do not trust" in out


def test_the_clean_split_is_explained_and_smoothing_is_declared(cohort):
    splits = {"rows": {"type": "kfold", "by": "row"}, "people": "kfold"}
    run = run_on(cohort, {"knn": {"type": "knn", "smooth": 30}}, splits=splits, explain=QUICK)
    assert set(run.explanations["split"]) == {"people"}
    assert "before smoothing" in Path("run/tables/explanations.md").read_text()


def test_nothing_stale_is_left():
    frame = make_cohort(effect=20)
    run = run_on(frame, ["knn"])
    assert explained(run).explanations is not None
    assert explained(run, rows="mistakes").explanations is None
    assert not list(Path("run").rglob("explanation*"))
    assert run_on(frame, ["knn"]).importance is None
    assert not list(Path("run").rglob("importance*"))


def test_changed_data_are_refused_and_earlier_explanations_kept(cohort, cli):
    cohort.to_csv("table.csv", index=False)
    dataset = {"path": "table.csv", "target": "label", "subject": "subject", "time": "time"}
    run = stressbench.run({"dataset": dataset, "models": "knn", "explain": QUICK}, out="run", jobs=1, report=False)
    cohort.assign(a=-cohort["a"]).to_csv("table.csv", index=False)
    status, _, err = cli("explain", "run")
    assert (status, "data have changed" in err) == (2, True)
    assert len(run.explanations) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "kmn"], "Did you mean 'knn'"),
        (["--model", "majority"], "is a baseline"),
        (["--split", "holdup"], "Did you mean 'holdout'"),
        (["--rows", "180"], "from 0 to 179"),
        (["--rows", "0,30,60,90"], "never holds out"),
        (["--rows", "wrong"], "per_class, mistakes"),
        (["--seeds", "1"], "seeds: expected"),
    ],
)
def test_bad_options_name_the_cause(cohort, cli, options, message):
    run_on(cohort, ["knn"], splits="holdout")
    status, _, err = cli("explain", "run", *options)
    assert (status, message in err) == (2, True), err


def test_a_model_that_fails_on_perturbed_rows_keeps_its_scores(cohort, monkeypatch):
    monkeypatch.setattr(NeighbourClassifier, "predict", lambda self, features: 1 / 0)
    run = run_on(cohort, ["knn"], explain=QUICK)
    assert "failed on perturbed rows" in run.problems[0]
    assert score_of(run, "knn") > 0.6


def test_a_bad_explain_block_stops_the_run_before_any_fit(cohort):
    with pytest.raises(stressbench.UserError, match="no row 999"):
        run_on(cohort, ["knn"], explain=[999])
    assert not Path("run").exists()
