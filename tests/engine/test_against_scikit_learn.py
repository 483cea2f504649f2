"""A run gives what a plain scikit-learn script gives on the same folds."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_predict, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, RobustScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from tests.cohorts import FEATURES, make_cohort, predictions_of, run_on

CLASSES = ("calm", "focus", "stress")
PROBABILITIES = [f"p_{name}" for name in CLASSES]


@pytest.fixture
def windows():
    return make_cohort(subjects=5, classes=CLASSES, effect=0.8)


def leave_one_out(pipeline, frame, features=FEATURES):
    return cross_val_predict(
        pipeline,
        frame[features],
        frame["label"],
        groups=frame["subject"],
        cv=LeaveOneGroupOut(),
        method="predict_proba",
    )


@pytest.mark.parametrize(
    ("model", "plain", "scale", "scaler"),
    [
        ("knn", KNeighborsClassifier(), "standard", StandardScaler()),
        ({"type": "knn", "metric": "manhattan"}, KNeighborsClassifier(p=1), "robust", RobustScaler()),
        ("logistic_regression", LogisticRegression(), "minmax", MinMaxScaler()),
        ("gaussian_nb", GaussianNB(), "none", "passthrough"),
        ({"type": "decision_tree", "random_state": 4}, DecisionTreeClassifier(random_state=4), "none", "passthrough"),
    ],
)
@pytest.mark.parametrize("impute", ["median", "mean"])
def test_pipeline_with_gaps_and_text(windows, model, plain, scale, scaler, impute):
    rng = np.random.default_rng(0)
    windows["site"] = np.where(windows["label"] == "calm", "lab", rng.choice(["lab", "home", "bus"], len(windows)))
    windows.loc[windows["subject"] == "s0", "site"] = "only in one fold"
    for name in ("a", "site"):
        windows[name] = windows[name].mask(rng.random(len(windows)) < 0.1)
    text = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"))
    columns = ColumnTransformer([("n", SimpleImputer(strategy=impute), FEATURES), ("t", text, ["site"])])
    expected = leave_one_out(make_pipeline(columns, SelectKBest(k=6), scaler, plain), windows, [*FEATURES, "site"])
    steps = {"preprocess": {"impute": impute, "scale": scale}, "selector": {"type": "anova", "k": 6}}
    run = run_on(windows, {"m": model}, splits=["loso"], **steps)
    np.testing.assert_allclose(predictions_of(run, "m")[PROBABILITIES], expected, atol=1e-9)


def test_shared_neighbour_query_matches_grid_search_cv(windows):
    grid = {"n_neighbors": [1, 3, 8], "weights": ["uniform", "distance"]}
    model = {"type": "knn", "search": grid | {"selector.k": [1, 3]}}
    run = run_on(windows, {"knn": model}, splits=["loso"], selector="anova", tuning={"metric": "f1"})
    pipeline = Pipeline([("selector", SelectKBest()), ("scale", StandardScaler()), ("knn", KNeighborsClassifier())])
    plain_grid = {f"knn__{key}": values for key, values in grid.items()} | {"selector__k": [1, 3]}
    for fold, person in enumerate(windows["subject"].unique()):
        train, test = windows[windows["subject"] != person], windows[windows["subject"] == person]
        search = GridSearchCV(pipeline, plain_grid, cv=LeaveOneGroupOut(), scoring="f1_macro")
        search.fit(train[FEATURES], train["label"], groups=train["subject"])
        ours = run.detail("searches").query("fold == @fold")
        np.testing.assert_allclose(sorted(ours["validation_score"]), sorted(search.cv_results_["mean_test_score"]))
        chosen = json.loads(run.folds["parameters"][fold])
        assert chosen == {key.removeprefix("knn__").replace("__", "."): v for key, v in search.best_params_.items()}
        assert predictions_of(run, "knn").query("fold == @fold")["predicted"].tolist() == [
            *search.predict(test[FEATURES])
        ]


def test_fold_and_training_scores_and_rankings(windows):
    run = run_on(windows, ["knn"], splits=["loso"], training_scores=True, selector={"type": "anova", "k": 2})
    plain = cross_validate(
        make_pipeline(SelectKBest(k=2), StandardScaler(), KNeighborsClassifier()),
        windows[FEATURES],
        windows["label"],
        groups=windows["subject"],
        cv=LeaveOneGroupOut(),
        scoring={"accuracy": "accuracy", "mcc": "matthews_corrcoef"},
        return_train_score=True,
    )
    folds = run.folds[run.folds["model"] == "knn"]
    for ours, theirs in {"accuracy": "test_accuracy", "mcc": "test_mcc", "train_mcc": "train_mcc"}.items():
        np.testing.assert_allclose(folds[ours], plain[theirs])
    train = windows[windows["subject"] != "s0"]
    ranking = run.detail("rankings").query("fold == 0")
    np.testing.assert_allclose(ranking["score"], f_classif(train[FEATURES], train["label"])[0])


def test_more_columns_than_rows_and_many_features(windows):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(windows), 200))).add_prefix("x")
    frame = windows.join(noise)
    run = run_on(frame, ["knn"], splits=["loso"])
    expected = leave_one_out(make_pipeline(StandardScaler(), KNeighborsClassifier()), frame, [*FEATURES, *noise])
    np.testing.assert_allclose(predictions_of(run, "knn")[PROBABILITIES], expected)


def test_users_labels_survive_a_class_missing_from_training():
    frame = make_cohort(subjects=3, classes=(2, 6), effect=20)
    frame.loc[:4, "label"] = 1
    first = predictions_of(run_on(frame, ["gaussian_nb"], splits=["loso"]), "gaussian_nb").query("fold == 0")
    assert first["true"].tolist() == frame["label"][:30].tolist()
    assert first["predicted"][5:].tolist() == frame["label"][5:30].tolist()
    assert (first["p_1"] == 0).all()
    assert (first[["p_2", "p_6"]].idxmax(axis=1) == "p_" + first["predicted"].astype(str)).all()


def test_kaggle_style_files_run_through_the_predefined_split(windows):
    frame = windows[[*FEATURES, "label"]].assign(datasetId=2)
    frame[:100].to_csv("train.csv", index=False)
    frame[100:].to_csv("test.csv", index=False)
    run = run_on(frame, ["knn"], splits=["predefined"], dataset={"path": {"train": "train.csv", "test": "test.csv"}})
    plain = make_pipeline(StandardScaler(), KNeighborsClassifier()).fit(frame[FEATURES][:100], frame["label"][:100])
    ours = predictions_of(run, "knn")
    assert ours["row"].tolist() == list(range(100, 150))
    assert ours["predicted"].tolist() == plain.predict(frame[FEATURES][100:]).tolist()
