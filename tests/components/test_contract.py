"""What every registered component promises. A component's `example` holds the parameters to test it with."""

import pickle
from importlib.util import find_spec

import jsonschema
import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from stressbench.components.metrics import Answers, metrics
from stressbench.components.models import Prediction, ScikitLearnModel, models
from stressbench.components.models.deep import DeepModel
from stressbench.components.selectors import selectors
from stressbench.components.splits import splits
from stressbench.config.schema import REGISTRIES, schema
from stressbench.datasets.source import datasets
from tests.cohorts import FEATURES, make_cohort, table_of
from tests.workspaces import workspace_of

EVERY = [(kind, name) for kind, registry in REGISTRIES.items() for name in registry.all()]


def example(registry, name):
    return registry.parse({"type": name, **registry.all()[name].example})


@pytest.fixture(scope="module")
def config_schema():
    return jsonschema.Draft202012Validator(schema())


@pytest.mark.parametrize(("kind", "name"), EVERY)
def test_component_is_described_validated_and_portable(kind, name, config_schema):
    registry = REGISTRIES[kind]
    component = example(registry, name)
    assert type(component).__doc__
    assert registry.parse(component.dump()).dump() == component.dump()
    assert pickle.loads(pickle.dumps(component)).dump() == component.dump()
    own_schema = config_schema.evolve(schema={"$ref": f"#/$defs/{kind}"})
    assert own_schema.is_valid(component.dump())
    misspelt = component.dump() | {"no_such_key": 1}
    assert not own_schema.is_valid(misspelt)
    with pytest.raises(ValidationError, match=r"unknown \w+ 'no_such_key'"):
        registry.parse(misspelt)


def as_case(name):
    if not issubclass(models.all()[name], DeepModel):
        return name
    absent = pytest.mark.skipif(not find_spec("keras"), reason="needs the deep extra")
    return pytest.param(name, marks=[pytest.mark.slow, absent])


@pytest.mark.parametrize("name", [as_case(name) for name in models.all()])
def test_model_is_seeded_ignores_test_labels_and_predicts_as_its_classifier(name):
    model, frame = example(models, name), make_cohort(subjects=4, rows_each=20)
    work = workspace_of(frame, model)
    prediction = model.predict(work)
    assert prediction.labels.shape == (20,)
    assert set(prediction.labels) <= {0, 1}
    if prediction.probabilities is not None:
        np.testing.assert_allclose(prediction.probabilities.sum(axis=1), 1, rtol=1e-5)

    frame.loc[frame["subject"] == "s0", "label"] = "calm"
    relabelled = workspace_of(frame, model)
    again = Prediction.of(model.fit(relabelled), relabelled.test, 2)
    np.testing.assert_array_equal(again.labels, prediction.labels)
    if prediction.scores is not None:
        np.testing.assert_allclose(again.scores, prediction.scores, atol=1e-9)


@pytest.mark.parametrize("name", [name for name, found in models.all().items() if issubclass(found, ScikitLearnModel)])
def test_wrapped_estimator_keeps_scikit_learns_defaults(name, cohort):
    built = models.parse(name).build(workspace_of(cohort, name))
    ours, theirs = built.get_params(deep=False), type(built)().get_params(deep=False)
    fields = models.parse(name).parameters().keys() & theirs.keys() - {"random_state"}
    assert fields
    np.testing.assert_equal({key: ours[key] for key in fields}, {key: theirs[key] for key in fields})


@pytest.mark.parametrize("name", selectors.all())
def test_selector_is_seeded_and_keeps_k_features(name, cohort):
    selector = example(selectors, name).updated({"k": 2})
    features = cohort[FEATURES].assign(constant=1.0).to_numpy()
    labels = pd.factorize(cohort["label"], sort=True)[0]
    scores = selector.scores(features, labels, seed=3)
    np.testing.assert_array_equal(scores, selector.scores(features, labels, seed=3))
    assert scores.shape == (5,)
    assert len(set(selector.keep(scores, [*FEATURES, "constant"]))) == 2


@pytest.mark.parametrize("name", splits.all())
def test_split_is_seeded_and_never_trains_on_a_test_row(name):
    frame = make_cohort(rows_each=120)
    frame[:600].to_csv("train.csv", index=False)
    frame[600:].to_csv("test.csv", index=False)
    dataset = datasets.parse(table_of(frame, path={"train": "train.csv", "test": "test.csv"}, window=10)).load()
    split = example(splits, name)
    folds = split.make(dataset, seed=1)
    assert [fold.fingerprint for fold in folds] == [fold.fingerprint for fold in split.make(dataset, seed=1)]
    assert len({(fold.repeat, fold.number) for fold in folds}) == len(folds) > 0
    for fold in folds:
        assert len(fold.test) > 0
        assert len(fold.train) == fold.n_train > 0
        assert not set(fold.train) & set(fold.test)


@pytest.mark.parametrize("name", metrics.all())
def test_metric_is_one_when_perfect_and_less_when_wrong(name):
    true = np.array([0, 0, 1, 1, 2, 2])
    wrong = (true + 1) % 3
    metric = example(metrics, name)
    assert metric.score(Answers(true, true, np.eye(3)[true], 3, positive=1)) == pytest.approx(1)
    assert metric.score(Answers(true, wrong, np.eye(3)[wrong], 3, positive=1)) <= 0.5
