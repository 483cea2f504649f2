import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from stressbench import UserError
from stressbench.components.models import inner_splits
from tests.cohorts import FEATURES, make_cohort, predictions_of, run_on, score_of
from tests.workspaces import THREE_CLASSES, assert_predicts_as, record_fits, workspace_of

TREE = {"type": "decision_tree", "random_state": 0}
FOREST = {"type": "random_forest", "n_estimators": 5}
MEMBERS = ["knn", "gaussian_nb", "lda", TREE]
UNSCALED = {"preprocess": {"scale": "none"}}
EITHER = pytest.mark.parametrize("classes", [THREE_CLASSES[1:], THREE_CLASSES])


def their_members(*more):
    tree = DecisionTreeClassifier(random_state=0)
    found = [KNeighborsClassifier(), GaussianNB(), LinearDiscriminantAnalysis(), tree, *more]
    return [(str(position), member) for position, member in enumerate(found)]


@given(
    voting=st.sampled_from(["hard", "soft"]),
    weights=st.none() | st.lists(st.sampled_from([0.1, 0.5, 1.0, 3.0]), min_size=4, max_size=4),
    n_classes=st.integers(2, 3),
    seed=st.integers(0, 99),
)
def test_vote_equals_scikit_learns(voting, weights, n_classes, seed):
    frame = make_cohort(subjects=3, classes=THREE_CLASSES[-n_classes:], effect=0.7, seed=seed)
    work = workspace_of(frame, {"type": "vote", "estimators": MEMBERS, "voting": voting, "weights": weights})
    theirs = VotingClassifier(their_members(), voting=voting, weights=weights)
    assert_predicts_as(work, theirs.fit(work.features, work.labels))
    assert type(work.fitted(work.owner)) is VotingClassifier


@EITHER
@pytest.mark.parametrize("settings", [{}, {"stack_method": "predict"}, {"passthrough": True}])
def test_stack_equals_scikit_learns_on_the_same_inner_folds(classes, settings):
    stack = {"type": "stack", "estimators": [*MEMBERS, "svm"], "cv": 3, **settings, **UNSCALED}
    work = workspace_of(make_cohort(classes=classes), stack)
    theirs = StackingClassifier(their_members(SVC()), LogisticRegression(), cv=inner_splits(work, 3), **settings)
    assert_predicts_as(work, theirs.fit(work.features, work.labels))
    assert type(work.fitted(work.owner)) is StackingClassifier


@EITHER
def test_in_sample_stack_equals_scikit_learns_prefit(classes):
    stack = {"estimators": MEMBERS, "final_estimator": "svm", "cv": "in_sample", "stack_method": "predict"}
    work = workspace_of(make_cohort(classes=classes), {"type": "stack", **stack})
    fitted = [(name, member.fit(work.features, work.labels)) for name, member in their_members()]
    theirs = StackingClassifier(fitted, SVC(), cv="prefit", stack_method="predict")
    assert_predicts_as(work, theirs.fit(work.features, work.labels))


def test_each_inner_fold_of_a_stack_is_scaled_on_its_own_training_rows(cohort):
    work = workspace_of(cohort, {"type": "stack", "estimators": ["knn", "svm"]})
    members = [(str(m), make_pipeline(StandardScaler(), m)) for m in (KNeighborsClassifier(), SVC())]
    raw, fold = cohort[FEATURES].to_numpy(), work.context.fold
    theirs = StackingClassifier(members, cv=inner_splits(work, 5)).fit(raw[fold.train], work.labels)
    np.testing.assert_allclose(work.predicted(work.owner).probabilities, theirs.predict_proba(raw[fold.test]))


def test_inner_folds_keep_subjects_whole_and_never_hold_the_test_subject(cohort):
    work = workspace_of(cohort, {"type": "stack", "estimators": ["lda"]})
    inner = work.inner(3)
    assert sorted(np.concatenate([rows for _, rows, _ in inner])) == list(range(30, 180))
    for part, rows, labels in inner:
        trained, held = set(cohort["subject"][part.rows]), set(cohort["subject"][rows])
        assert not trained & held
        assert trained | held == {"s1", "s2", "s3", "s4", "s5"}
        np.testing.assert_array_equal(labels, cohort["label"][rows] == "stress")


@pytest.mark.parametrize("alone_first", [True, False])
def test_a_member_is_fitted_once_however_many_models_hold_it(cohort, monkeypatch, alone_first):
    fits = record_fits(monkeypatch, RandomForestClassifier)
    models = {
        "forest": FOREST,
        "vote": {"type": "vote", "estimators": [FOREST, "lda"], "voting": "soft"},
        "in_sample": {"type": "stack", "estimators": [FOREST, "lda"], "cv": "in_sample"},
        "stack": {"type": "stack", "estimators": [FOREST, "lda"], "cv": 2},
        "other_stack": {"type": "stack", "estimators": [FOREST, "knn"], "cv": 2, "final_estimator": "svm"},
    }
    run = run_on(cohort, dict(list(models.items())[:: 1 if alone_first else -1]), splits="holdout")
    assert not run.problems
    assert len(fits) == 1 + 2
    seconds = run.folds.set_index("model")["fit_s"]
    assert seconds["stack"] > seconds["vote"] > seconds["forest"]


def test_a_vote_of_one_is_that_model_in_worker_processes_too(cohort):
    vote = {"type": "vote", "estimators": [FOREST], "voting": "soft"}
    alone = predictions_of(run_on(cohort, {"m": FOREST}, out="alone"), "m")
    voted = predictions_of(run_on(cohort, {"m": vote}, jobs=2), "m")
    np.testing.assert_array_equal(alone["p_stress"], voted["p_stress"])


@pytest.mark.parametrize(
    "model",
    [
        {"type": "vote", "estimators": MEMBERS, "voting": "soft"},
        {"type": "stack", "estimators": [*MEMBERS, "svm"], "cv": 2},
        {"type": "stack", "estimators": MEMBERS, "final_estimator": "svm", "cv": 2},
    ],
)
def test_members_line_up_when_a_class_is_absent_from_training(model):
    frame = make_cohort()
    frame.loc[:4, "label"] = "amused"
    work = workspace_of(frame, model)
    prediction = work.predicted(work.owner)
    np.testing.assert_array_equal(work.fitted(work.owner).predict(work.test), prediction.labels)
    assert set(prediction.labels) == {1, 2}


@pytest.mark.parametrize(
    "final",
    [
        "knn",
        "perceptron",
        FOREST,
        {"type": "svm", "probability": True},
        {"type": "vote", "estimators": ["lda", "gaussian_nb", "knn"]},
        {"type": "stack", "estimators": ["lda", "gaussian_nb"], "cv": 2},
    ],
)
def test_any_model_can_be_the_final_one(final):
    frame = make_cohort(effect=4)
    work = workspace_of(frame, {"type": "stack", "estimators": ["lda", "knn"], "final_estimator": final, "cv": 2})
    assert_predicts_as(work, work.fitted(work.owner))
    assert np.mean(work.predicted(work.owner).labels == (frame["label"][:30] == "stress")) > 0.8


@pytest.mark.parametrize("balance", ["oversample", "undersample", "smote"])
def test_the_final_model_learns_from_balanced_rows(monkeypatch, balance):
    fits = record_fits(monkeypatch, LogisticRegression)
    frame = make_cohort(classes=THREE_CLASSES, effect=3).replace({"amused": "calm"})
    work = workspace_of(frame, {"type": "stack", "estimators": ["lda"], "preprocess": {"balance": balance}})
    work.predicted(work.owner)
    [(_, (said, labels), _)] = fits
    assert labels.mean() == 0.5
    assert np.mean((said[:, 0] > 0.5) == labels) > 0.8


def test_a_search_reaches_a_member(cohort):
    vote = {"type": "vote", "estimators": {"near": "knn"}, "search": {"estimators.near.n_neighbors": [1, 25]}}
    knn = {"type": "knn", "search": {"n_neighbors": [1, 25]}}
    run = run_on(cohort, {"vote": vote, "knn": knn, "plain": "knn"}, training_scores=True)
    assert score_of(run, "vote") == score_of(run, "knn") != score_of(run, "plain")


def test_the_order_of_weighted_members_counts(cohort):
    def vote(*members):
        return {"type": "vote", "estimators": list(members), "weights": [1, 0]}

    run = run_on(cohort, {"first": vote("lda", "majority"), "second": vote("majority", "lda")})
    assert score_of(run, "first") > score_of(run, "second") == score_of(run, "majority")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"estimators": [{"type": "knn", "search": {"n_neighbors": [1]}}]}, "its own `search`.*estimators.LABEL"),
        ({"estimators": [{"type": "knn", "selector": "anova"}]}, "its own `selector`"),
        ({"estimators": [{"type": "knn", "features": "a"}]}, "its own `features`"),
        ({"estimators": [{"type": "knn", "preprocess": {"scale": "none"}}]}, "its own `preprocess`"),
        ({"estimators": [{"type": "knn", "smooth": 30}]}, "its own `smooth`"),
        ({"estimators": ["time_only"]}, "reads more than the features"),
        ({"estimators": ["knn", "knn"]}, "listed twice"),
        ({"estimators": ["knn", "lda"], "weights": [1]}, "one weight for each of the 2"),
        ({"estimators": ["knn", "svm"], "voting": "soft"}, "'svm' gives no probabilities"),
        ({"type": "stack", "estimators": ["svm"], "stack_method": "predict_proba"}, "'svm' gives no probabilities"),
        ({"type": "stack", "estimators": ["knn"], "final_estimator": {"type": "lda", "smooth": 1}}, "its own"),
    ],
)
def test_what_a_member_cannot_honour_is_refused(cohort, settings, message):
    with pytest.raises(UserError, match=message):
        run_on(cohort, {"model": {"type": "vote", **settings}})


def test_a_stack_with_one_subject_to_train_on_says_so():
    run = run_on(make_cohort(subjects=2), {"stack": {"type": "stack", "estimators": ["lda"]}}, splits="loso")
    assert "need two or more subjects" in run.problems[0]
