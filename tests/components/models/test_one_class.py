import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM

from stressbench.errors import UserError
from tests.cohorts import FEATURES, make_cohort, predictions_of, run_on


@pytest.mark.parametrize("normal", ["calm", "stress"])
@pytest.mark.parametrize(
    "parameters",
    [{}, {"kernel": "linear", "nu": 0.9}, {"gamma": "auto"}, {"kernel": "poly", "gamma": 0.2, "degree": 2, "coef0": 1}],
)
def test_one_class_svm_equals_scikit_learns_on_the_normal_rows(cohort, normal, parameters):
    model = {"type": "one_class_svm", "normal": normal.upper(), "tol": 1e-6, **parameters}
    found = predictions_of(run_on(cohort, {"m": model}, splits="holdout"), "m")
    train, test = cohort.drop(found["row"]), cohort.loc[found["row"]]
    scale = StandardScaler().fit(train[FEATURES]).transform
    plain = OneClassSVM(tol=1e-6, **parameters).fit(scale(train.loc[train["label"] == normal, FEATURES]))
    np.testing.assert_allclose(found[f"margin_{normal}"], plain.decision_function(scale(test[FEATURES])), atol=1e-3)
    np.testing.assert_array_equal(found["predicted"] == normal, plain.predict(scale(test[FEATURES])) == 1)


def test_normal_is_the_class_that_is_not_positive(cohort):
    models = {"implied": "one_class_svm", "named": {"type": "one_class_svm", "normal": "calm"}}
    run = run_on(cohort, models, dataset={"positive": "stress"}, metrics=["roc_auc"])
    margins = [predictions_of(run, model)["margin_stress"].to_numpy() for model in models]
    np.testing.assert_array_equal(*margins)
    assert run.summary.set_index("model").loc["implied", "mean"] > 0.65


@pytest.mark.parametrize(
    ("classes", "keys", "message"),
    [
        (("calm", "stress"), {}, "Give it a `normal`: one of 'calm', 'stress'"),
        (("calm", "stress"), {"normal": "clam"}, "Did you mean 'calm'"),
        (("calm", "stress", "fun"), {"normal": "calm"}, "there are 3 classes.*Merge them into two"),
    ],
)
def test_an_unclear_normal_class_is_refused(classes, keys, message):
    with pytest.raises(UserError, match=message):
        run_on(make_cohort(classes=classes), {"m": {"type": "one_class_svm", **keys}})
