"""The fidelity kernel the slow way, with one circuit for each pair of rows, and in closed form."""

from itertools import pairwise, product

import numpy as np
from qiskit import QuantumCircuit
from qiskit_aer import AerSimulator
from qiskit_aer import noise as aer_noise


def one_layer_closed_form(a, b):
    """The product over qubits of (1 + u·v) / 2, where u and v are Bloch vectors."""

    def bloch(angles):
        angles = np.pad(angles, [(0, 0), (0, angles.shape[1] % 2)])
        tilt, turn = angles[:, ::2], angles[:, 1::2]
        return np.stack([np.sin(tilt) * np.sin(turn), -np.sin(tilt) * np.cos(turn), np.cos(tilt)], axis=-1)

    return ((1 + np.einsum("iqk,jqk->ijq", bloch(a), bloch(b))) / 2).prod(axis=-1)


def in_pairs(row):
    padded = [*row, 0.0][: len(row) + len(row) % 2]
    return [(qubit, padded[2 * qubit], padded[2 * qubit + 1]) for qubit in range(len(padded) // 2)]


def pennylane_pairs(a, b, feature_map="dense_angle", layers=1):
    import pennylane as qml

    wires = range((a.shape[1] + 1) // 2)

    def embed(row):
        for _ in range(layers):
            for qubit, first, second in in_pairs(row):
                if feature_map == "belis":
                    qml.U3(np.pi / 2, first, second, wires=qubit)
                else:
                    qml.RX(first, wires=qubit)
                    qml.RZ(second, wires=qubit)
            for neighbours in pairwise(wires):
                qml.CNOT(wires=neighbours)
            for qubit, first, second in in_pairs(row) if feature_map == "belis" else []:
                qml.U3(first, second, 0, wires=qubit)

    @qml.qnode(qml.device("default.qubit", wires=wires))
    def overlap(x, y):
        embed(x)
        qml.adjoint(embed)(y)
        return qml.probs(wires)

    return np.array([[overlap(x, y)[0] for y in b] for x in a])


def qiskit_circuit(row, feature_map="dense_angle", layers=1):
    circuit = QuantumCircuit(len(in_pairs(row)))
    for _ in range(layers):
        for qubit, first, second in in_pairs(row):
            if feature_map == "belis":
                circuit.u(np.pi / 2, first, second, qubit)
            else:
                circuit.rx(first, qubit)
                circuit.rz(second, qubit)
        for control, target in pairwise(range(circuit.num_qubits)):
            circuit.cx(control, target)
        for qubit, first, second in in_pairs(row) if feature_map == "belis" else []:
            circuit.u(first, second, 0, qubit)
    return circuit


def noise_model(depolarising=0, amplitude_damping=0, phase_damping=0, readout=0):
    damping = aer_noise.amplitude_damping_error(amplitude_damping).compose(aer_noise.phase_damping_error(phase_damping))
    one, two = (aer_noise.depolarizing_error(depolarising, qubits) for qubits in (1, 2))
    if amplitude_damping or phase_damping:
        one, two = one.compose(damping), two.compose(damping.tensor(damping))
    model = aer_noise.NoiseModel()
    model.add_all_qubit_quantum_error(one, ["rx", "rz", "u"])
    model.add_all_qubit_quantum_error(two, ["cx"])
    model.add_all_qubit_readout_error([[1 - readout, readout], [readout, 1 - readout]])
    return model


def aer_pairs(a, b, feature_map="dense_angle", layers=1, noise=None, shots=None, seed=0):
    """All the pairs' circuits as one batch, under Aer's own noise model."""
    firsts = [qiskit_circuit(row, feature_map, layers) for row in a]
    seconds = [qiskit_circuit(row, feature_map, layers).inverse() for row in b]
    circuits = [first.compose(second) for first, second in product(firsts, seconds)]
    for circuit in circuits:
        circuit.measure_all() if shots else circuit.save_probabilities()
    simulator = AerSimulator(method="density_matrix", noise_model=noise_model(**noise)) if noise else AerSimulator()
    result = simulator.run(circuits, shots=shots or 1, seed_simulator=seed).result()
    qubits = firsts[0].num_qubits
    if shots:
        chances = [result.get_counts(pair).get("0" * qubits, 0) / shots for pair in range(len(circuits))]
    else:
        # Aer applies readout errors to shots only. An outcome is read as all zeros when just its ones flip.
        flip, ones = (noise or {}).get("readout", 0), np.bitwise_count(np.arange(2**qubits))
        read_as_zeros = flip**ones * (1 - flip) ** (qubits - ones)
        chances = [result.data(pair)["probabilities"] @ read_as_zeros for pair in range(len(circuits))]
    return np.reshape(chances, (len(a), len(b)))
