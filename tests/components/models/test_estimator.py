import sys

import pytest
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV

from stressbench import UserError
from tests.cohorts import run_on, score_of
from tests.workspaces import assert_predicts_as, record_fits, workspace_of


def estimator(path, **params):
    return {"type": "estimator", "import_path": path, "params": params}


def test_estimator_is_the_named_classifier_with_the_folds_seed(cohort):
    work = workspace_of(cohort, estimator("sklearn.ensemble.BaggingClassifier", n_estimators=3))
    assert_predicts_as(work, BaggingClassifier(n_estimators=3, random_state=work.seed).fit(work.features, work.labels))


def test_a_search_reaches_its_parameters(cohort, monkeypatch):
    fits = record_fits(monkeypatch, RidgeClassifier)
    ridge = estimator("sklearn.linear_model.RidgeClassifier") | {"search": {"params.alpha": [0.5, 7.0]}}
    assert score_of(run_on(cohort, {"ridge": ridge}, splits="holdout"), "ridge", "holdout") > 0.6
    assert {fitted.alpha for fitted, _, _ in fits} == {0.5, 7.0}


def test_its_own_cross_validation_keeps_subjects_whole(cohort):
    work = workspace_of(cohort, estimator("sklearn.linear_model.RidgeClassifierCV", cv=3))
    fitted, people = work.fitted(work.owner), cohort["subject"].to_numpy()[work.rows]
    assert isinstance(fitted, RidgeClassifierCV)
    assert [set(people[train]) & set(people[test]) for train, test in fitted.cv] == [set()] * 3


def test_early_stopping_that_nobody_asked_for_is_off(cohort):
    work = workspace_of(cohort, estimator("sklearn.ensemble.HistGradientBoostingClassifier", max_iter=2))
    assert HistGradientBoostingClassifier().early_stopping == "auto"
    assert work.fitted(work.owner).early_stopping is False


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (estimator("RidgeClassifier"), "not an import path"),
        (estimator("sklearn.__main__.Ridge"), "not an import path"),
        (estimator("pathlib.Path"), "not a scikit-learn classifier"),
        (estimator("sklearn.linear_model.Ridge"), "Ridge needs continuous numbers"),
        (estimator("sklearn.datasets.make_blobs"), "not a scikit-learn classifier"),
        (estimator("not_installed.Classifier"), "cannot import not_installed"),
        (estimator("sklearn.svm.LinearSVM"), "Did you mean 'LinearSV"),
        (estimator("sklearn.svm.LinearSVC", c=1), "Did you mean 'C'"),
        (estimator("sklearn.svm.LinearSVC", C=-1), "'C' parameter"),
        (estimator("sklearn.ensemble.VotingClassifier"), "estimators"),
        (estimator("sklearn.svm.NuSVC", probability=True), "splits subjects"),
        (estimator("sklearn.linear_model.SGDClassifier", early_stopping=True), "splits subjects"),
        (estimator("sklearn.ensemble.GradientBoostingClassifier", n_iter_no_change=3), "splits subjects"),
    ],
)
def test_anything_else_is_refused_before_any_fit(cohort, model, message):
    with pytest.raises(UserError, match=message):
        run_on(cohort, {"model": model})


def test_what_is_no_classifier_is_never_constructed_and_the_standard_library_never_imported(
    cohort, tmp_path, monkeypatch
):
    (tmp_path / "lab_tools.py").write_text("made = []\nclass Tool:\n    def __init__(self): made.append(self)\n")
    monkeypatch.syspath_prepend(tmp_path)
    for path in ("lab_tools.Tool", "this.s"):
        with pytest.raises(UserError, match="not a scikit-learn classifier"):
            run_on(cohort, {"model": estimator(path)})
    assert sys.modules.pop("lab_tools").made == []
    assert "this" not in sys.modules
