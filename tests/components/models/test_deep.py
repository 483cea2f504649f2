import pickle
from importlib.util import find_spec

import numpy as np
import pytest

from stressbench import UserError, errors
from tests.cohorts import FEATURES, make_cohort, run_on, score_of

needs_keras = pytest.mark.skipif(not find_spec("keras"), reason="needs the deep extra")
EMBEDDED = {"type": "cnn", "embedding": {"input_dim": 50, "output_dim": 4}}


def test_without_the_extra_the_error_gives_the_install_command(cohort, monkeypatch):
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    for model in ("lstm", {"type": "vote", "estimators": ["lstm"]}):
        with pytest.raises(UserError, match=r"pip install '\.\[deep\]'"):
            run_on(cohort, {"network": model})


@needs_keras
@pytest.mark.parametrize(("scale", "message"), [("standard", "scale: none"), ("none", "column 'a' runs from -")])
def test_an_embedding_refuses_values_that_it_cannot_look_up(cohort, scale, message):
    with pytest.raises(UserError, match=message):
        run_on(cohort, {"network": EMBEDDED}, preprocess={"scale": scale})


@needs_keras
@pytest.mark.slow
def test_a_network_learns_saves_its_curves_and_compiles_once_for_folds_of_any_size():
    from stressbench.components import networks

    frame = make_cohort(subjects=3, rows_each=50, effect=6)[7:]
    frame[FEATURES] += 10
    networks.compiled.cache_clear()
    model = EMBEDDED | {"epochs": 12, "batch_size": 8, "learning_rate": 0.01}
    run = run_on(frame, {"network": model}, preprocess={"scale": "none"}, splits="loso")
    assert score_of(run, "network", "loso") > 0.85
    curves = run.detail("epochs").groupby("epoch")[["loss", "accuracy"]].mean()
    assert len(curves) == 12
    assert curves["loss"][12] < curves["loss"][1] / 2
    assert curves["accuracy"][12] > 0.9
    architecture = networks.Architecture(4, 2, (50, 4), (64, 3), None, 0.5, 0.01)
    step, forward, _ = networks.compiled(architecture)
    assert (networks.compiled.cache_info().currsize, step._cache_size(), forward._cache_size()) == (1, 1, 1)


@needs_keras
@pytest.mark.slow
def test_training_equals_keras_own_with_a_short_last_batch(cohort):
    from stressbench.components.networks import Architecture, keras, train

    features, labels = cohort[FEATURES].to_numpy()[:21], (cohort["label"] == "stress").to_numpy(dtype=int)[:21]
    architecture = Architecture(4, 2, None, None, ("SimpleRNN", 3), 0.0, 0.01)
    ours = pickle.loads(pickle.dumps(train(architecture, features, labels, epochs=1, batch_size=8, seed=5)))

    theirs, order = architecture.build(seed=5), np.random.default_rng(5).permutation(21)
    theirs.compile(keras.optimizers.Adam(0.01), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    history = theirs.fit(features[order], labels[order], batch_size=8, shuffle=False, verbose=0).history
    np.testing.assert_allclose(ours.predict_proba(features), keras.ops.softmax(theirs(features)), atol=1e-5)
    assert ours.history[0, 0] == pytest.approx(history["loss"][0], abs=1e-5)
