"""Continuous, ordinal and cut targets, from the config to an exported model."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats
from sklearn import ensemble, feature_selection, linear_model, neighbors, neural_network, svm, tree
from sklearn import metrics as plain
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import stressbench
from benchmarks import designs
from stressbench import UserError
from stressbench.components.metrics import metrics
from stressbench.components.selectors import selectors
from stressbench.config.loading import load_config
from stressbench.deploy.formats.c_source import find_compiler
from stressbench.targets.answers import Answers
from tests.cohorts import dataset_of, predictions_of, run_on, score_of

X = ["x0", "x1", "x2", "x3"]
NUMBER = {"target": {"type": "continuous", "column": "label"}}
BANDS = {"target": {"type": "ordinal", "column": "label", "order": ["low", "medium", "high"]}}


def diary(between=1, within=1, **keys):
    return designs.diary(np.random.default_rng(0), between, within, **{"people": 8, "days": 15} | keys)


def banded(frame):
    return frame.assign(label=pd.qcut(frame["label"], 3, labels=["low", "medium", "high"]).astype(str))


def sides(frame, run, model):
    tested = predictions_of(run, model).query("fold == 0")
    return frame.drop(tested["row"]), frame.loc[tested["row"]], tested


REGRESSORS = [
    ({"type": "ridge", "alpha": 3}, linear_model.Ridge(alpha=3)),
    ({"type": "elastic_net", "alpha": 0.1}, linear_model.ElasticNet(alpha=0.1)),
    ({"type": "knn"}, neighbors.KNeighborsRegressor()),
    ({"type": "knn", "weights": "distance"}, neighbors.KNeighborsRegressor(weights="distance")),
    ({"type": "svm", "epsilon": 0.3}, svm.SVR(epsilon=0.3)),
    ({"type": "decision_tree", "random_state": 1}, tree.DecisionTreeRegressor(random_state=1)),
    *(
        ({"type": name, "n_estimators": 5, "random_state": 1}, kind(n_estimators=5, random_state=1))
        for name, kind in {
            "random_forest": ensemble.RandomForestRegressor,
            "extra_trees": ensemble.ExtraTreesRegressor,
            "gradient_boosting": ensemble.GradientBoostingRegressor,
            "adaboost": ensemble.AdaBoostRegressor,
        }.items()
    ),
    ({"type": "hist_gradient_boosting", "max_iter": 5}, ensemble.HistGradientBoostingRegressor(max_iter=5)),
    ({"type": "mlp", "tol": 0.1, "random_state": 1}, neural_network.MLPRegressor(tol=0.1, random_state=1)),
    (
        {"type": "vote", "estimators": ["ridge", "knn"], "weights": [2, 1]},
        ensemble.VotingRegressor([("a", linear_model.Ridge()), ("b", neighbors.KNeighborsRegressor())], weights=[2, 1]),
    ),
    ({"type": "estimator", "import_path": "sklearn.linear_model.HuberRegressor"}, linear_model.HuberRegressor()),
]


@pytest.mark.parametrize(("model", "theirs"), REGRESSORS, ids=[model["type"] for model, _ in REGRESSORS])
def test_predictions_equal_scikit_learns(model, theirs):
    frame = diary()
    train, test, tested = sides(frame, run_on(frame, {"m": model}, dataset=NUMBER, splits="holdout"), "m")
    expected = make_pipeline(StandardScaler(), theirs).fit(train[X], train["label"]).predict(test[X])
    np.testing.assert_allclose(tested["predicted"], expected, atol=1e-6)
    np.testing.assert_array_equal(tested["true"], test["label"])


@pytest.mark.parametrize(
    ("model", "theirs", "grid"),
    [
        ("knn", neighbors.KNeighborsRegressor(), {"n_neighbors": [1, 4, 9], "weights": ["uniform", "distance"]}),
        ("random_forest", ensemble.RandomForestRegressor(), {"n_estimators": [2, 6], "random_state": [0]}),
        ("gradient_boosting", ensemble.GradientBoostingRegressor(), {"n_estimators": [2, 6], "random_state": [0]}),
    ],
)
def test_a_shared_search_equals_grid_search_cv(model, theirs, grid):
    frame, keys = diary(), {"dataset": NUMBER, "splits": "holdout", "preprocess": {"scale": "none"}}
    run = run_on(frame, {"m": {"type": model, "search": grid}}, **keys)
    plan = stressbench.run(run.config_path, dry_run=True)
    inner = [(fold.train, fold.test) for fold in plan.splits["holdout"][0].inner(plan.dataset, 5, 0)]
    search = GridSearchCV(theirs, grid, cv=inner, scoring="neg_mean_absolute_error").fit(frame[X], frame["label"])
    np.testing.assert_allclose(run.detail("searches")["validation_score"], -search.cv_results_["mean_test_score"])
    assert run.folds["validation_score"][0] == pytest.approx(-search.best_score_)


def test_neighbours_that_tie_share_the_last_vote():
    frame = pd.DataFrame({"x": [0.0, 1, 1, 1, 9, 0], "label": [2.0, 3, 6, 9, 50, 0]})
    frame[:5].to_csv("train.csv", index=False)
    frame[5:].to_csv("test.csv", index=False)
    dataset = NUMBER | {"path": {"train": "train.csv", "test": "test.csv"}, "features": "x"}
    run = run_on(frame, {"knn": {"type": "knn", "n_neighbors": 2}}, dataset=dataset, splits="predefined")
    assert predictions_of(run, "knn")["predicted"].tolist() == [(2 + 6) / 2]


@given(st.integers(0, 1000))
def test_metrics_equal_scikit_learns_and_scipys(seed):
    rng = np.random.default_rng(seed)
    people = np.sort(np.r_[np.arange(6).repeat(3), rng.integers(6, size=22)])
    true = 1e4 + rng.integers(0, 8, 40) + people
    said = true + rng.normal(0.5, 2, 40).round()
    answers, table = Answers(true, said, None, 0, None, subjects=people), pd.DataFrame({"x": true, "y": said})
    means = table.groupby(people).mean()
    expected = {
        "mae": plain.mean_absolute_error(true, said),
        "rmse": plain.root_mean_squared_error(true, said),
        "r2": plain.r2_score(true, said),
        "spearman": stats.spearmanr(true, said).statistic,
        "ccc": 2 * np.cov(true, said, ddof=0)[0, 1] / (true.var() + said.var() + (true.mean() - said.mean()) ** 2),
        "within_r": stats.pearsonr(*(table - means.loc[people].to_numpy()).to_numpy().T).statistic,
        "between_r": stats.pearsonr(means["x"], means["y"]).statistic,
    }
    assert {name: metrics.parse(name).score(answers) for name in expected} == pytest.approx(expected)
    for name in expected.keys() - {"spearman"}:
        slowly = [metrics.parse(name).score(answers.take(people != own)) for own in range(6)]
        np.testing.assert_allclose(metrics.parse(name).without_each(answers, people, 6), slowly, atol=1e-7)
    true, said = np.arange(40) % 4, rng.integers(4, size=40)
    kappa = plain.cohen_kappa_score(true, said, weights="quadratic")
    assert metrics.parse("qwk").score(Answers(true, said, None, 4, None)) == pytest.approx(kappa)


def test_selectors_rank_by_the_number():
    features, labels = diary()[X].to_numpy(), diary()["label"].to_numpy()
    expected = {
        "anova": feature_selection.f_regression(features, labels)[0],
        "correlation": abs(feature_selection.r_regression(features, labels)),
    }
    for name, scores in expected.items():
        np.testing.assert_allclose(selectors.parse(name).scores(features, labels, 0), scores)


def test_ordinal_logistic_maximises_the_proportional_odds_likelihood():
    frame, keys = banded(diary()), {"splits": "holdout", "preprocess": {"scale": "none"}}
    train, test, tested = sides(frame, run_on(frame, ["ordinal_logistic"], dataset=BANDS, **keys), "ordinal_logistic")
    codes = train["label"].map({"low": 0, "medium": 1, "high": 2})

    def shares(point, rows):
        return np.diff(
            special.expit(np.sort(point[4:]) - (rows[X].to_numpy() @ point[:4])[:, None]), prepend=0, append=1
        )

    def loss(point):
        return point[:4] @ point[:4] / 2 - np.log(shares(point, train)[np.arange(len(train)), codes]).sum()

    best = optimize.minimize(loss, [0, 0, 0, 0, -1, 1]).x
    np.testing.assert_allclose(tested[["p_low", "p_medium", "p_high"]], shares(best, test), atol=1e-4)


def test_ordered_classes_keep_their_order():
    frame = diary()
    assert dataset_of(banded(frame), **BANDS).classes == ("low", "medium", "high")
    halves = dataset_of(frame.assign(label=frame.index % 4 / 2 + 9), target={"type": "ordinal", "column": "label"})
    assert [float(name) for name in halves.classes] == [9, 9.5, 10, 10.5]
    cut = dataset_of(frame, target={"type": "cut", "column": "label", "at": [4, 6.5]})
    assert cut.classes == ("below 4", "4 to below 6.5", "6.5 or more")
    np.testing.assert_array_equal(cut.labels, np.digitize(frame["label"], [4, 6.5]))
    assert [column.name for column in cut.columns] == X
    two = dataset_of(
        frame.assign(label=frame["label"].round()), target={"type": "cut", "column": "label", "at_least": 6}
    )
    np.testing.assert_array_equal(two.labels, frame["label"].round() >= 6)
    assert two.classes[two.positive] == "yes"


@pytest.mark.parametrize("form", ["classes", "ordinal", "continuous"])
def test_a_questionnaire_gives_its_score_or_its_bands_in_order(form):
    rng = np.random.default_rng(0)
    answers = np.digitize(rng.normal(size=(300, 1)) + rng.normal(0, 0.5, (300, 10)), [-1, -0.3, 0.3, 1])
    frame = pd.DataFrame(answers).add_prefix("pss").assign(age=rng.normal(size=300))
    dataset = dataset_of(frame, target={"type": "pss10", "items": "pss*", "reverse": [], "as": form})
    assert dataset.target.kind == form
    if form == "continuous":
        np.testing.assert_array_equal(dataset.labels, answers.sum(axis=1))
    else:
        assert dataset.classes == ("low", "moderate", "high")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": ["lda"]}, "`lda` needs classes, and 'label' holds continuous numbers. Choose from 'adaboost'"),
        ({"models": {"m": {"type": "vote", "estimators": ["ridge", "gaussian_nb"]}}}, "`gaussian_nb` needs classes"),
        ({"models": {"m": {"type": "svm", "class_weight": "balanced"}}}, "class_weight: it has no meaning"),
        ({"models": {"m": {"type": "decision_tree", "criterion": "gini"}}}, "`gini` needs classes"),
        ({"models": ["ordinal_logistic"]}, "needs ordered classes"),
        ({"metrics": ["accuracy"]}, "`accuracy` needs classes"),
        ({"preprocess": {"balance": "smote"}}, "balancing needs classes"),
        ({"splits": ["sampled"]}, "`sampled` needs classes"),
        ({"dataset": {"target": "label"}}, r"target: \{type: continuous, column: label\}.*type: cut"),
        ({"dataset": {"target": {"type": "continous", "column": "label"}}}, "Did you mean 'continuous'"),
        ({"dataset": {"target": {"type": "cut", "column": "label"}}}, "either `at_least"),
        ({"dataset": NUMBER | {"subject": None}, "metrics": ["within_r"]}, "Name the dataset's `subject`"),
    ],
)
def test_what_cannot_work_is_refused_before_any_fit(keys, message):
    with pytest.raises(UserError, match=message):
        run_on(diary(), **{"models": ["ridge"], "dataset": NUMBER} | keys)
    assert not Path("run").exists()


@pytest.mark.parametrize(("between", "within"), [(2, 0), (0, 1), (2, 1), (0, 0)])
def test_the_headline_says_whether_it_tells_people_apart_or_tracks_them(between, within):
    run = run_on(diary(between, within, people=30), ["ridge"], dataset=NUMBER)
    assert (run.headline.between_people, run.headline.within_people) == (between > 0, within > 0)
    assert run.headline.claims_detection == (between + within > 0)
    assert ("not shown to track" in run.headline.conclusion) == (between > within == 0)


def test_a_personalised_split_is_held_against_each_persons_own_ratings():
    frame = diary()
    run = run_on(frame, ["ridge"], dataset=NUMBER, splits={"own": {"type": "personalised", "rows": 5}, "new": "loso"})
    first = frame.groupby("subject").head(5).groupby("subject")["label"]
    for name, expected in {"person_mean": first.mean(), "last_rating": first.last()}.items():
        rows = predictions_of(run, name)
        assert (set(rows["split"]), len(rows)) == ({"own"}, 8 * 10)
        np.testing.assert_allclose(rows["predicted"], expected[rows["subject"]])


def test_from_a_diary_to_a_report(cli):
    frame = diary(people=12)
    dates = (designs.START + pd.to_timedelta(frame.pop("time"), "s")).dt.strftime("%Y-%m-%d")
    frame.assign(date=dates, label=frame["label"].round()).to_csv("diary.csv", index=False)
    assert cli("init", "diary.csv", "--target", "label").status == 0
    assert load_config("diary.yaml").experiment.dataset.target.type == "continuous"
    done = cli(
        "run", "diary.yaml", "--jobs", 1, "--set", "models.forest.n_estimators=5", "--set", "explain={samples: 200}"
    )
    assert done.status == 0
    assert "ups and downs" in " ".join(done.out.split())
    figures = {path.stem for path in Path("results/diary/figures").iterdir()}
    assert {"predicted_1", "bland_altman_1", "ratings_1", "explanation_1"} <= figures
    assert stressbench.load("results/diary").importance["feature"][0] in ("x0", "x1")
    assert set(stressbench.compare("results/diary", metric="ccc")["metric"]) == {"ccc"}


def test_permutations_of_a_score():
    frame = diary(people=1, days=80).drop(columns=["subject", "time"]).sample(frac=1, random_state=0)
    chance = run_on(frame, ["ridge"], dataset=NUMBER, permutations=19).chance.iloc[0]
    assert chance["pooled"] < chance["chance_high"] < chance["chance"]
    assert chance["p"] == 0.05


@pytest.mark.parametrize(
    ("model", "endings"),
    [
        ("ridge", ["skops", "onnx", "c"]),
        (
            {"type": "vote", "estimators": {"a": "elastic_net", "b": {"type": "extra_trees", "n_estimators": 3}}},
            ["skops", "onnx", "c"],
        ),
        ({"type": "stack", "estimators": ["knn", "svm", "decision_tree"], "cv": 3}, ["skops", "onnx"]),
        ("ordinal_logistic", ["skops", "onnx", "c"]),
    ],
)
def test_exports_predict_as_the_original(model, endings):
    is_ordinal = model == "ordinal_logistic"
    frame = banded(diary()) if is_ordinal else diary()
    run, said = run_on(frame, {"m": model}, dataset=BANDS if is_ordinal else NUMBER, splits="holdout"), []
    for ending in endings:
        done = stressbench.export(run, out=f"m.{ending}")
        if ending != "c":
            said.append(stressbench.predict(done, frame)["predicted"])
        elif compiler := find_compiler():
            subprocess.run(
                [*compiler, "-std=c99", "-Wall", "-Werror", "m.c", "m_example.c", "-lm", "-o", "m"], check=True
            )
            rows = frame[X].to_csv(index=False, header=False)
            said.append(
                pd.Series(
                    subprocess.run(["./m"], input=rows, text=True, capture_output=True, check=True).stdout.split()
                )
            )
    if model == "ridge":
        said.append(
            make_pipeline(StandardScaler(), linear_model.Ridge()).fit(frame[X], frame["label"]).predict(frame[X])
        )
    for other in said[1:]:
        assert list(said[0]) == (list(other) if is_ordinal else pytest.approx(np.array(other, dtype=float), abs=1e-4))


def test_the_dass_stress_score_from_the_other_items(real_data):
    run = stressbench.run("dass_score", out="run", jobs=1, report=False, set={"dataset.sample": 3000})
    frame = stressbench.run(run.config_path, dry_run=True).dataset.to_frame()
    train, test, tested = sides(frame, run, "ridge")
    names = run.manifest.dataset.features
    theirs = make_pipeline(StandardScaler(), linear_model.Ridge()).fit(train[names], train["dass42 stress"])
    assert (len(names), frame["dass42 stress"].max()) == (28, 42)
    np.testing.assert_allclose(tested["predicted"], theirs.predict(test[names]), atol=1e-6)
    assert run.headline.claims_detection


def test_lifesnaps_as_a_diary_study(real_data):
    dataset = {
        "path": real_data / "lifesnaps" / "daily_fitbit_sema_df_unprocessed.csv",
        "target": {"type": "continuous", "column": "TENSE/ANXIOUS"},
        "subject": "id",
        "time": "date",
        "features": ["resting_hr", "rmssd", "minutesAsleep", "sleep_efficiency", "steps", "nightly_temperature"],
    }
    run = stressbench.run({"dataset": dataset, "models": ["ridge"]}, out="run", jobs=1, report=False)
    rows = predictions_of(run, "ridge")
    centred = rows[["true", "predicted"]] - rows.groupby("subject")[["true", "predicted"]].transform("mean")
    assert len(rows) == 2290
    assert score_of(run, "ridge", metric="within_r", statistic="pooled") == pytest.approx(centred.corr().iloc[0, 1])
    assert not run.headline.within_people


@pytest.mark.parametrize("keys", [NUMBER, BANDS], ids=["number", "bands"])
def test_exported_boosting_agrees_on_new_rows_that_fall_on_its_cuts(keys):
    frame, new = diary().round(1), diary(people=100).round(1)
    run = run_on(
        banded(diary()).round(1) if keys is BANDS else frame,
        {"m": {"type": "hist_gradient_boosting", "max_iter": 10}},
        dataset=keys,
        splits="holdout",
    )
    first, second = (stressbench.predict(stressbench.export(run, out=name), new) for name in ("m.skops", "m.onnx"))
    column = "p_low" if keys is BANDS else "predicted"
    np.testing.assert_allclose(first[column], second[column], atol=1e-4)


def test_a_level_without_rows_keeps_its_place():
    order = ["low", "mild", "medium", "high"]
    run = run_on(banded(diary()), ["lda"], dataset={"target": BANDS["target"] | {"order": order}})
    true, said = (predictions_of(run, "lda")[name].map(order.index) for name in ("true", "predicted"))
    kappa = plain.cohen_kappa_score(true, said, weights="quadratic", labels=range(4))
    assert score_of(stressbench.load("run"), "lda", metric="qwk", statistic="pooled") == pytest.approx(kappa)
    assert score_of(run, "lda", metric="mae", statistic="pooled") == pytest.approx((true - said).abs().mean())


def test_a_code_for_no_answer_is_not_taken_for_a_score():
    frame = diary()
    frame.loc[[3, 40], "label"] = 999
    with pytest.raises(UserError, match=r"row 3: .* `missing_values: \{label: 999\}`"):
        dataset_of(frame, **NUMBER)
    assert len(dataset_of(frame, **NUMBER, missing_values={"label": 999})) == len(frame) - 2


def test_a_dropped_band_of_the_target_is_no_site():
    frame = diary(people=30)
    assert not dataset_of(frame.assign(band=banded(frame)["label"]), **NUMBER, drop="band").likely_sites


def test_a_dropped_band_of_a_related_score_is_no_site():
    rng = np.random.default_rng(0)
    distress = rng.normal(size=600)
    frame = pd.DataFrame(distress[:, None] + rng.normal(size=(600, 4)), columns=list("abcd"))
    frame["label"] = distress + 0.4 * rng.normal(size=600)
    frame["anxiety"] = pd.qcut(distress, 4, labels=["normal", "mild", "moderate", "severe"])
    assert not dataset_of(frame, **NUMBER, drop="anxiety").likely_sites
