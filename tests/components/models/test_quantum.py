import weakref

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.svm import SVC, OneClassSVM

from stressbench.components.models import kernel_machine
from stressbench.errors import UserError
from stressbench.quantum.kernel import FidelityKernel
from tests.cohorts import FEATURES, make_cohort, predictions_of, run_on
from tests.oracles.quantum import one_layer_closed_form

DETECTOR = {"type": "quantum_one_class_svm", "normal": "calm"}


def as_angles(frame, test_rows, bandwidth, features=FEATURES):
    """The training and the test rows, scaled by the training rows alone."""
    train = frame.drop(test_rows)[features]
    angles = (np.pi / 2 + bandwidth * (frame[features] - train.mean()) / train.std(ddof=0)).clip(0, np.pi)
    return angles.drop(test_rows).to_numpy(), angles.loc[test_rows].to_numpy()


def details_of(run, name):
    return pd.read_parquet(run.folder / "details" / f"{name}.parquet")


@pytest.mark.parametrize("scale", ["standard", "none"])
def test_detector_and_its_projection_equal_scikit_learn_on_the_closed_form(cohort, scale):
    model = DETECTOR | {"nu": 0.2, "bandwidth": 0.7, "tol": 1e-6, "features": FEATURES[:3]}
    run = run_on(cohort, {"m": model}, splits="holdout", preprocess={"scale": scale})
    found = predictions_of(run, "m")
    train, test = as_angles(cohort, found["row"], 0.7, FEATURES[:3])
    normal = train[cohort.drop(found["row"])["label"] == "calm"]
    plain = OneClassSVM(kernel="precomputed", nu=0.2, tol=1e-6).fit(one_layer_closed_form(normal, normal))
    test_kernel = one_layer_closed_form(test, normal)
    np.testing.assert_allclose(found["margin_calm"], plain.decision_function(test_kernel), atol=1e-5)
    np.testing.assert_array_equal(found["predicted"] == "calm", plain.predict(test_kernel) == 1)

    projection = details_of(run, "projection")
    assert projection["position"].tolist() == list(range(len(test)))
    np.testing.assert_allclose(projection[["x", "y"]].abs(), np.abs(PCA(2).fit_transform(test_kernel)), atol=1e-8)
    circuit = details_of(run, "circuit").iloc[0]
    assert circuit["qubits"] == 2
    assert "RX(x2)" in circuit["drawing"]


@pytest.mark.parametrize("classes", [("calm", "stress"), ("calm", "fun", "stress")])
def test_quantum_svm_equals_scikit_learn_on_the_closed_form(classes):
    frame = make_cohort(classes=classes)
    found = predictions_of(run_on(frame, {"m": {"type": "quantum_svm", "C": 3}}, splits="holdout"), "m")
    train, test = as_angles(frame, found["row"], 0.5)
    plain = SVC(kernel=one_layer_closed_form, C=3).fit(train, frame.drop(found["row"])["label"])
    assert found["predicted"].tolist() == plain.predict(test).tolist()


def test_search_computes_each_kernel_once_and_holds_one_at_a_time(cohort, monkeypatch):
    kernels, alive, square = [], [], FidelityKernel.square

    def watched(kernel):
        alive.append(sum(earlier() is not None for earlier in kernels))
        found = square(kernel)
        kernels.extend([weakref.ref(found), weakref.ref(kernel)])
        return found

    monkeypatch.setattr(FidelityKernel, "square", watched)
    model = DETECTOR | {"search": {"nu": [0.1, 0.2, 0.3, 0.4], "bandwidth": [0.25, 0.5]}}
    run_on(cohort, {"m": model}, splits="holdout", tuning={"folds": 3})
    assert alive == [0] * (2 * 3 + 1)


@pytest.mark.parametrize("device", [{}, {"shots": 50, "noise": {"amplitude_damping": 0.05}}])
def test_sharing_a_kernel_changes_no_prediction(cohort, device, monkeypatch):
    keys = {"splits": "holdout", "training_scores": True}
    models = {f"m{nu}": DETECTOR | device | {"nu": nu, "max_rows": 40} for nu in (0.1, 0.6)}
    together = run_on(cohort, models, **keys)
    monkeypatch.setenv("STRESSBENCH_CACHE", "another cache")
    alone = run_on(cohort, {"m0.6": models["m0.6"]}, out="alone", **keys)
    np.testing.assert_array_equal(*(predictions_of(run, "m0.6")["margin_calm"] for run in (together, alone)))
    assert not alone.folds["cached"].any()


def test_max_rows_draws_the_classes_in_proportion(monkeypatch):
    seen, fit = [], SVC.fit
    monkeypatch.setattr(SVC, "fit", lambda svc, kernel, labels: seen.append(labels) or fit(svc, kernel, labels))
    frame = make_cohort(classes=("calm", "calm", "stress"))
    run_on(frame, {"m": {"type": "quantum_svm", "max_rows": 30}}, splits="holdout")
    assert np.bincount(seen[0]).tolist() == [20, 10]


def test_projection_of_many_test_rows_is_a_sample_that_names_its_rows(cohort, monkeypatch):
    monkeypatch.setattr(kernel_machine, "MOST_PROJECTED_ROWS", 8)
    monkeypatch.setattr("stressbench.quantum.kernel.BLOCK_ROWS", 7)
    run = run_on(cohort, ["quantum_svm"], splits="holdout")
    projection = details_of(run, "projection")
    train, test = as_angles(cohort, predictions_of(run, "quantum_svm")["row"], 0.5)
    expected = PCA(2).fit_transform(one_layer_closed_form(test[projection["position"]], train))
    assert len(projection) == 8
    np.testing.assert_allclose(projection[["x", "y"]].abs(), np.abs(expected), atol=1e-8)


def test_too_many_features_are_refused_before_any_fit(cohort):
    wide = cohort.join(pd.DataFrame(np.random.default_rng(0).random((len(cohort), 56))).add_prefix("x"))
    with pytest.raises(UserError, match=r"60 features need 30 qubits, and the limit is 20 qubits.*gini_tree"):
        run_on(wide, {"m": DETECTOR})
    assert not run_on(wide, {"m": DETECTOR}, selector={"type": "gini_tree", "k": 4}, splits="holdout").problems


def test_too_many_rows_are_refused_before_any_fit():
    frame = make_cohort(rows_each=4000)
    with pytest.raises(UserError, match=r"up to 24,000 rows.* is 22,360. Write `max_rows: 2000`"):
        run_on(frame, ["quantum_svm"])
    assert not run_on(frame, {"m": {"type": "quantum_svm", "max_rows": 50}}, splits="holdout").problems


def test_inner_folds_and_training_rows_are_not_projected(cohort, monkeypatch):
    projected, project = [], kernel_machine.project
    monkeypatch.setattr(kernel_machine, "project", lambda kernel: projected.append(kernel) or project(kernel))
    run_on(cohort, {"m": DETECTOR | {"search": {"nu": [0.1, 0.2]}}}, splits="holdout", training_scores=True)
    assert len(projected) == 1


def test_nu_is_still_the_share_of_false_alarms_under_heavy_damping():
    frame = make_cohort(rows_each=200, individuality=0)
    model = DETECTOR | {"nu": 0.3, "noise": {"amplitude_damping": 0.3}}
    found = predictions_of(run_on(frame, {"m": model}, splits={"type": "holdout", "test_size": 0.5}), "m")
    assert (found.loc[found["true"] == "calm", "predicted"] == "stress").mean() == pytest.approx(0.3, abs=0.1)
