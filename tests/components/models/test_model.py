import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from stressbench import UserError
from stressbench.components.models import models
from stressbench.components.selectors import selectors
from tests.cohorts import dataset_of, run_on
from tests.workspaces import workspace_of

UNFILLED = {"preprocess": {"impute": "none"}}


@pytest.fixture
def with_gaps(cohort):
    return cohort.assign(a=cohort["a"].mask(cohort.index % 7 == 0))


def test_features_may_name_a_column_of_choices(cohort):
    ticked = np.random.default_rng(0).choice(["work", "money", "work;money", "health;work", "health;money"], 180)
    dataset = dataset_of(cohort.assign(worries=ticked))

    def names(*features):
        return {column.name for column in models.parse({"type": "knn", "features": [*features]}).columns(dataset)}

    assert names("a", "Worries") == {"a", "worries=work", "worries=money", "worries=health"}
    assert names("worries=work") == {"worries=work"}


@pytest.mark.parametrize(
    ("dataset", "name", "message"),
    [
        ({"features": ["a"]}, "b", "'b'.*the dataset's own `features` and `drop`"),
        ({"drop": "b"}, "b", "'b'.*the dataset's own `features` and `drop`"),
        ({}, "site", "'site' is not a feature: it is constant"),
    ],
)
def test_features_that_the_dataset_left_out_are_explained(cohort, dataset, name, message):
    with pytest.raises(UserError, match=message):
        run_on(cohort.assign(site=1), {"knn": {"type": "knn", "features": name}}, dataset=dataset)


@pytest.mark.parametrize(
    ("model", "blamed"),
    [
        ({"type": "knn"}, "knn"),
        ({"type": "vote", "estimators": ["decision_tree", "svm"]}, "svm"),
        ({"type": "stack", "estimators": ["decision_tree"], "passthrough": True}, "logistic_regression"),
        ({"type": "estimator", "import_path": "sklearn.svm.LinearSVC"}, "sklearn.svm.LinearSVC"),
        ({"type": "decision_tree", "selector": {"type": "anova", "k": 2}}, "anova"),
        ({"type": "decision_tree", "preprocess": {"impute": "none", "balance": "smote"}}, "smote"),
    ],
)
def test_gaps_that_a_step_cannot_take_are_refused_before_any_fit(with_gaps, model, blamed):
    with pytest.raises(UserError, match=rf"`{blamed}` cannot take the missing values in 'a'.*complete: \[a\]"):
        run_on(with_gaps, {"model": model}, **UNFILLED)


@pytest.mark.parametrize(
    "model",
    [
        *(
            {"type": name, **found.example}
            for name, found in models.all().items()
            if found.takes_gaps and name not in ("vote", "stack", "estimator")
        ),
        *(
            {"type": "decision_tree", "selector": {"type": name, "k": 2}}
            for name, found in selectors.all().items()
            if found.takes_gaps
        ),
        {"type": "stack", "estimators": ["decision_tree"]},
        {"type": "estimator", "import_path": "sklearn.tree.DecisionTreeClassifier"},
        {"type": "knn", "features": ["b", "mood"]},
    ],
)
def test_gaps_are_left_to_the_steps_that_take_them(with_gaps, model):
    frame = with_gaps.assign(mood=np.resize(["red", "blue", None, "green"], len(with_gaps)))
    work = workspace_of(frame, model | UNFILLED)
    with threadpool_limits(1):
        assert np.isfinite(work.predicted(work.owner).probabilities).all()
