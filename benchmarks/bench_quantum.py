"""The two kernels of Onim et al.: 2,000 × 2,000 and 1,500 × 2,000, on six qubits."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from qiskit.circuit import ParameterVector
from qiskit_aer import AerSimulator
from qiskit_machine_learning.kernels import FidelityStatevectorKernel

from benchmarks.measure import Ratio, Timing, call, median_of
from stressbench.arrays import Matrix
from stressbench.quantum import fidelity_kernel
from tests.oracles.quantum import noise_model, qiskit_circuit

FEATURES = 12
TRAIN, TEST = np.split(np.random.default_rng(0).normal(np.pi / 2, 0.5, (3500, FEATURES)), [2000])
# The training kernel is symmetric, so it takes only one triangle.
PAIRS = len(TRAIN) * (len(TRAIN) + 1) // 2 + len(TEST) * len(TRAIN)
TIMED_PAIRS = 2000


def ratios(scratch: Path) -> Iterator[Ratio]:
    fidelity_kernel(TRAIN[:2])  # imports
    ours = median_of(3, both_kernels)
    peer = FidelityStatevectorKernel(feature_map=qiskit_circuit(ParameterVector("x", FEATURES)))
    theirs = call(lambda: (peer.evaluate(TRAIN), peer.evaluate(TEST, TRAIN)))
    np.testing.assert_allclose(np.vstack(ours.result), np.vstack(theirs.result), rtol=0, atol=1e-10)
    yield Ratio("Quantum kernels, exact", "FidelityStatevectorKernel", theirs, ours, 50)

    # Damping is the slow case: each training row runs twice, and the kernel is repaired.
    for channel in ("depolarising", "amplitude_damping"):
        noise = {channel: 0.01}
        ours = both_kernels(noise)
        theirs = pair_by_pair(noise, expected=ours.result[1])
        job = f"Quantum kernels, {channel.replace('_', ' ')}"
        yield Ratio(job, "Aer, a batch with a circuit for each pair, extrapolated", theirs, ours, 1000)


def both_kernels(noise: dict[str, float] | None = None) -> Timing:
    return call(lambda: (fidelity_kernel(TRAIN, noise=noise), fidelity_kernel(TEST, TRAIN, noise=noise)))


def pair_by_pair(noise: dict[str, float], expected: Matrix) -> Timing:
    """Time a sample of the pairs, check them against ours, and scale up to all.

    This is Aer at its fastest: one circuit whose angles it binds itself, with fused gates, on every core.
    """
    first, second = ParameterVector("x", FEATURES), ParameterVector("y", FEATURES)
    circuit = qiskit_circuit(first).compose(qiskit_circuit(second).inverse())
    circuit.save_probabilities()
    rows, columns = np.random.default_rng(1).integers(expected.shape, size=(TIMED_PAIRS, 2)).T
    angles = dict(zip([*first, *second], np.hstack([TEST[rows], TRAIN[columns]]).T.tolist(), strict=True))
    simulator = AerSimulator(
        method="density_matrix",
        noise_model=noise_model(**noise),
        max_parallel_experiments=0,
        fusion_threshold=1,
        fusion_max_qubit=2,
    )
    timed = call(lambda: simulator.run(circuit, parameter_binds=[angles], shots=1).result())
    chances = [pair.data.probabilities[0] for pair in timed.result.results]
    np.testing.assert_allclose(expected[rows, columns], chances, rtol=0, atol=1e-10)
    return Timing(timed.seconds * PAIRS / TIMED_PAIRS)
