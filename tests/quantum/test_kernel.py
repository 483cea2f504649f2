import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from stressbench.errors import UserError
from stressbench.quantum import fidelity_kernel, kernel, nearest_positive_semidefinite
from tests.oracles.quantum import aer_pairs, one_layer_closed_form, pennylane_pairs

EVERY_CHANNEL = {"depolarising": 0.02, "amplitude_damping": 0.1, "phase_damping": 0.05, "readout": 0.03}
NOISES = [*({channel: 0.07} for channel in kernel.Noise.model_fields), EVERY_CHANNEL]


def angles(rows, features, seed=0):
    return np.random.default_rng(seed).uniform(-np.pi, np.pi, (rows, features))


def assert_equal(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10)


@st.composite
def two_tables(draw):
    features = draw(st.integers(1, 7))
    return [draw(arrays(float, (draw(st.integers(1, 4)), features), elements=st.floats(-10, 10))) for _ in "ab"]


@given(two_tables())
def test_one_layer_is_a_product_over_bloch_vectors(tables):
    assert_equal(fidelity_kernel(*tables), one_layer_closed_form(*tables))


def test_a_second_layer_is_not_that_product_of_single_qubits():
    a = angles(6, 4)
    apart = fidelity_kernel(a[:, :2], layers=2) * fidelity_kernel(a[:, 2:], layers=2)
    assert np.abs(fidelity_kernel(a, layers=2) - apart).max() > 0.05


@pytest.mark.parametrize("backend", ["pennylane", "aer"])
@pytest.mark.parametrize(
    ("feature_map", "layers", "features"),
    [("dense_angle", 1, 12), ("dense_angle", 2, 8), ("dense_angle", 3, 5), ("belis", 3, 6), ("belis", 1, 1)],
)
def test_kernel_equals_one_circuit_for_each_pair(backend, feature_map, layers, features):
    a, b = angles(3, features) / 3, angles(2, features, seed=1) / 3
    found = fidelity_kernel(a, b, layers, feature_map=feature_map, backend=backend)
    assert_equal(found, pennylane_pairs(a, b, feature_map, layers))
    assert_equal(found, aer_pairs(a, b, feature_map, layers))


@pytest.mark.parametrize("noise", NOISES, ids="+".join)
@pytest.mark.parametrize(("feature_map", "features"), [("dense_angle", 5), ("belis", 4)])
def test_noisy_kernel_equals_one_noisy_aer_circuit_for_each_pair(noise, feature_map, features):
    a = angles(3, features) / 2
    expected = aer_pairs(a, a, feature_map, 2, noise)
    assert np.abs(expected - fidelity_kernel(a, a, 2, feature_map=feature_map)).max() > 0.01
    assert_equal(fidelity_kernel(a, a, 2, feature_map=feature_map, noise=noise), expected)
    square = fidelity_kernel(a, layers=2, feature_map=feature_map, noise=noise)
    assert_equal(square, nearest_positive_semidefinite((expected + expected.T) / 2))
    of_a_model = kernel.FidelityKernel(kernel.Circuit(feature_map=feature_map, layers=2, noise=noise), a, 0, threads=1)
    assert_equal(next(of_a_model.blocks(a)), (expected + expected.T) / 2)


@given(two_tables(), st.integers(1, 3), st.sampled_from(["dense_angle", "belis"]))
def test_square_kernel_is_a_gram_matrix_of_unit_vectors(tables, layers, feature_map):
    a = np.vstack(tables)
    square = fidelity_kernel(a, layers=layers, feature_map=feature_map)
    assert_equal(square, fidelity_kernel(a, a, layers, feature_map=feature_map))
    assert_equal(np.diag(square), 1)
    assert np.linalg.eigvalsh(square).min() > -1e-10


@pytest.mark.parametrize("noise", [None, {"depolarising": 0.1}, EVERY_CHANNEL])
def test_blocks_and_batches_do_not_change_the_kernel(noise, monkeypatch):
    a, b = angles(11, 3), angles(7, 3, seed=1)
    whole = fidelity_kernel(a, b, noise=noise), fidelity_kernel(a, noise=noise)
    monkeypatch.setattr(kernel, "BLOCK_ROWS", 2)
    monkeypatch.setattr(kernel, "BATCH_BYTES", 5 * 128)
    assert_equal(fidelity_kernel(a, b, noise=noise), whole[0])
    assert_equal(fidelity_kernel(a, noise=noise), whole[1])


def test_memory_is_little_more_than_the_kernel_itself():
    a = angles(3000, 8)
    fidelity_kernel(a[:2])  # imports
    tracemalloc.start()
    found = fidelity_kernel(a, a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.4 * found.nbytes


@pytest.mark.parametrize("noise", [None, EVERY_CHANNEL])
def test_shots_are_binomial_like_aers_own(noise):
    a, b, shots = angles(1, 4) / 3, angles(1, 4, seed=1) / 3, 50
    chance = fidelity_kernel(a, b, noise=noise).item()
    ours = fidelity_kernel(a.repeat(150, 0), b.repeat(100, 0), noise=noise, shots=shots).ravel()
    assert_equal(ours * shots, np.round(ours * shots))
    assert ours.mean() == pytest.approx(chance, abs=0.002)
    assert ours.var() == pytest.approx(chance * (1 - chance) / shots, rel=0.04)
    measured = aer_pairs(a.repeat(15, 0), b.repeat(10, 0), noise=noise, shots=shots).ravel()
    assert stats.ks_2samp(ours.round(6), measured.round(6)).pvalue > 0.01


def test_shots_follow_the_seed():
    a = angles(9, 4)
    first, again, other = (fidelity_kernel(a, a, shots=20, seed=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_training_kernel_measures_each_pair_once_and_is_repaired(monkeypatch):
    a, shots = angles(200, 4) / 2, 30
    exact, repaired = fidelity_kernel(a), fidelity_kernel(a, shots=shots)
    monkeypatch.setattr(kernel, "nearest_positive_semidefinite", lambda sampled: sampled)
    sampled = fidelity_kernel(a, shots=shots)
    np.testing.assert_array_equal(sampled, sampled.T)
    assert ((sampled - exact) ** 2).sum() == pytest.approx((exact * (1 - exact)).sum() / shots, rel=0.05)
    assert np.linalg.eigvalsh(sampled).min() < -0.5
    assert np.linalg.eigvalsh(repaired).min() > -1e-10
    assert np.linalg.norm(repaired - exact) < np.linalg.norm(sampled - exact)


@given(arrays(float, (5, 5), elements=st.floats(-1, 1)))
def test_repair_zeroes_the_negative_eigenvalues_and_keeps_the_others(matrix):
    matrix = matrix + matrix.T
    repaired, values = nearest_positive_semidefinite(matrix), np.linalg.eigvalsh(matrix)
    assert_equal(np.linalg.eigvalsh(repaired), np.maximum(values, 0))
    assert_equal(np.linalg.norm(repaired - matrix), np.linalg.norm(np.minimum(values, 0)))


def test_lists_numpy_integers_and_empty_tables_are_taken():
    assert_equal(fidelity_kernel([[0, 0]], [[np.pi / 2, 1]], layers=np.int64(1)), [[0.5]])
    assert fidelity_kernel(np.empty((0, 2)), angles(3, 2)).shape == (0, 3)
    assert fidelity_kernel(angles(3, 2), np.empty((0, 2))).shape == (3, 0)


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        ((2, 60), None, {}, "60 features need 30 qubits, and the limit is 20 qubits"),
        ((2, 22), None, {"noise": {"readout": 0.1}}, "the limit with noise is 10 qubits"),
        ((30_000, 2), None, {}, "`a` has 30,000 rows, and the limit for this circuit on 1 qubits is 22,360"),
        ((12_000, 2), None, {"shots": 10}, "is 11,180"),
        ((2, 40), (300, 40), {}, "`b` has 300 rows, and the limit for this circuit on 20 qubits is 238"),
        ((30_000, 2), (20_000, 2), {}, "limit of 500,000,000 entries"),
        ((2, 3), (2, 4), {}, "`a` has 3 features and `b` has 4"),
        ((4,), None, {}, "rows × features"),
        ((2, 2), None, {"layers": 0}, "layers: expected greater than or equal to 1"),
        ((2, 2), None, {"noise": {"depolarizing": 0.1}}, "Did you mean 'depolarising'"),
    ],
)
def test_what_cannot_work_is_refused_before_any_circuit_runs(a, b, options, message, monkeypatch):
    monkeypatch.delattr(kernel, "simulators")
    with pytest.raises(UserError, match=message):
        fidelity_kernel(np.zeros(a), b and np.zeros(b), **options)


def test_a_missing_angle_is_named():
    with pytest.raises(UserError, match=r"`b\[1, 0\]` is nan"):
        fidelity_kernel([[0.0]], [[0.0], [np.nan]])
