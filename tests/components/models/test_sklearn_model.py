import numpy as np
import pytest
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from stressbench import UserError
from stressbench.components.models import boosting, forests, inner_splits
from stressbench.components.models.model import models
from stressbench.components.models.sklearn_model import ScikitLearnModel
from stressbench.engine.prepared_fold import FoldWorkspace
from tests.cohorts import make_cohort, run_on
from tests.workspaces import THREE_CLASSES, assert_predicts_as, record_fits, subjects_of, workspace_of


@pytest.fixture(autouse=True)
def _one_thread():
    """As in a run. On tables this small, OpenMP's threads only wait for each other."""
    with threadpool_limits(1):
        yield


GROWING = [
    ("random_forest", ensemble.RandomForestClassifier, "n_estimators", {"max_samples": 0.8}),
    ("extra_trees", ensemble.ExtraTreesClassifier, "n_estimators", {"class_weight": "balanced"}),
    ("gradient_boosting", ensemble.GradientBoostingClassifier, "n_estimators", {"subsample": 0.7, "max_features": 2}),
    ("adaboost", ensemble.AdaBoostClassifier, "n_estimators", {"learning_rate": 0.2}),
    ("hist_gradient_boosting", ensemble.HistGradientBoostingClassifier, "max_iter", {"max_features": 0.5}),
]


@pytest.mark.parametrize("classes", [THREE_CLASSES[1:], THREE_CLASSES])
@pytest.mark.parametrize(("name", "theirs", "size", "settings"), GROWING)
def test_every_size_comes_from_one_fit_and_equals_its_own(name, theirs, size, settings, classes, monkeypatch):
    fits = record_fits(monkeypatch, theirs)
    work = workspace_of(make_cohort(classes=classes), *({"type": name, size: n, **settings} for n in (3, 9, 1)))
    predictions = [work.predicted(model) for model in work.peers]
    assert [getattr(fitted, size) for fitted, _, _ in fits] == [9]
    for n, prediction in zip((3, 9, 1), predictions, strict=True):
        alone = theirs(**{size: n}, **settings, random_state=work.seed).fit(work.features, work.labels)
        np.testing.assert_array_equal(prediction.probabilities, alone.predict_proba(work.test))
        np.testing.assert_array_equal(prediction.labels, alone.predict(work.test))


def test_a_search_fits_once_for_each_depth_and_inner_fold(cohort, monkeypatch):
    fits = record_fits(monkeypatch, ensemble.RandomForestClassifier)
    forest = {"type": "random_forest", "search": {"n_estimators": [1, 2, 4], "max_depth": [1, 3]}}
    run_on(cohort, {"forest": forest}, splits="holdout", tuning={"folds": 2})
    assert len(fits) == 2 * 2 + 1


def test_threads_do_not_change_a_forest(cohort, monkeypatch):
    monkeypatch.setattr(forests, "FEWEST_ROWS_FOR_THREADS", 1)
    work = workspace_of(cohort, {"type": "random_forest", "n_estimators": 8})
    context = work.context
    threaded = FoldWorkspace(type(context)(context.dataset, context.fold, 0, context.models, threads=2), work.owner)
    assert_predicts_as(threaded, work.fitted(work.owner))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"type": "svm", "kernel": "poly", "C": 2.0}, SVC(kernel="poly", C=2)),
        ({"type": "lda", "solver": "lsqr", "shrinkage": "auto"}, LinearDiscriminantAnalysis("lsqr", "auto")),
        (
            {"type": "mlp", "hidden_layer_sizes": 5, "tol": 0.1, "random_state": 1},
            MLPClassifier(5, tol=0.1, random_state=1),
        ),
        (
            {"type": "adaboost", "max_depth": 2, "n_estimators": 6, "random_state": 1},
            ensemble.AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=6, random_state=1),
        ),
    ],
)
def test_model_equals_scikit_learns(ours, theirs):
    work = workspace_of(make_cohort(classes=THREE_CLASSES), ours)
    assert_predicts_as(work, theirs.fit(work.features, work.labels))


def test_svm_probabilities_are_calibrated_on_other_subjects(cohort, monkeypatch):
    work = workspace_of(cohort, {"type": "svm", "probability": True})
    fits = record_fits(monkeypatch, SVC)
    work.fitted(work.owner)
    assert [len(arguments[0]) / 30 for _, arguments, _ in fits] == [4, 4, 4, 4, 4, 5]
    assert [len(subjects_of(work, arguments[0])) for _, arguments, _ in fits] == [4, 4, 4, 4, 4, 5]
    theirs = CalibratedClassifierCV(SVC(), cv=inner_splits(work, 5), ensemble=False)
    assert_predicts_as(work, theirs.fit(work.features, work.labels))


def test_early_stopping_holds_out_whole_subjects(cohort, monkeypatch):
    monkeypatch.setattr(boosting, "MOST_ROWS_WITHOUT_STOPPING", 100)
    fits = record_fits(monkeypatch, ensemble.HistGradientBoostingClassifier)
    work = workspace_of(cohort, {"type": "hist_gradient_boosting", "learning_rate": 1.0})
    assert work.fitted(work.owner).n_iter_ < 100
    [(_, (trained, _), held)] = fits
    assert len(subjects_of(work, held["X_val"])) == 1
    assert not subjects_of(work, trained) & subjects_of(work, held["X_val"])


def test_early_stopping_stays_off_with_no_subject_to_hold_out(monkeypatch):
    monkeypatch.setattr(boosting, "MOST_ROWS_WITHOUT_STOPPING", 10)
    work = workspace_of(make_cohort(subjects=2), {"type": "hist_gradient_boosting", "max_iter": 15})
    assert not work.fitted(work.owner).do_early_stopping_


def test_mlp_saves_its_curve(cohort):
    run = run_on(cohort, {"mlp": {"type": "mlp", "max_iter": 7, "hidden_layer_sizes": 3}}, splits="holdout")
    assert run.detail("epochs")["epoch"].tolist() == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"type": "extra_trees", "max_samples": 0.5}, "bootstrap: true"),
        ({"type": "lda", "shrinkage": 0.1}, "solver: lsqr"),
    ],
)
def test_settings_that_cannot_work_are_refused(cohort, model, message):
    with pytest.raises(UserError, match=message):
        run_on(cohort, {"model": model})


@pytest.mark.parametrize("name", [name for name, found in models.all().items() if issubclass(found, ScikitLearnModel)])
def test_wrapped_estimator_keeps_scikit_learns_defaults(name, cohort):
    if name == "elastic_net":
        cohort["label"] = cohort["a"]
    target = {"type": "continuous" if name == "elastic_net" else "classes", "column": "label"}
    built = models.parse(name).build(workspace_of(cohort, name, target=target))
    ours, theirs = built.get_params(deep=False), type(built)().get_params(deep=False)
    fields = models.parse(name).parameters().keys() & theirs.keys() - {"random_state"}
    assert fields
    np.testing.assert_equal({key: ours[key] for key in fields}, {key: theirs[key] for key in fields})
