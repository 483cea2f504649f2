"""The feature maps, written once as PennyLane gates. Every simulator and the drawing start from these."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

FeatureMap: TypeAlias = Literal["dense_angle", "belis"]
#: A PennyLane operation. Each of its angles may be a vector, with a value for every row.
Gate: TypeAlias = Any
Pairs: TypeAlias = Sequence[tuple[Any, Any]]

DRAWING_WIDTH = 100


def count_qubits(n_features: int) -> int:
    return (n_features + 1) // 2


def _cnot_chain(qubits: int) -> list[Gate]:
    from pennylane import CNOT

    return [CNOT([qubit, qubit + 1]) for qubit in range(qubits - 1)]


def _dense_angle(pairs: Pairs) -> list[Gate]:
    """Onim et al.'s text."""
    from pennylane import RX, RZ

    rotations = [gate for qubit, (a, b) in enumerate(pairs) for gate in (RX(a, qubit), RZ(b, qubit))]
    return rotations + _cnot_chain(len(pairs))


def _belis(pairs: Pairs) -> list[Gate]:
    """The circuit that they cite, which Belis et al. repeat three times."""
    from pennylane import U3

    before = [U3(np.pi / 2, a, b, qubit) for qubit, (a, b) in enumerate(pairs)]
    after = [U3(a, b, 0.0, qubit) for qubit, (a, b) in enumerate(pairs)]
    return before + _cnot_chain(len(pairs)) + after


_LAYERS: dict[FeatureMap, Callable[[Pairs], list[Gate]]] = {"dense_angle": _dense_angle, "belis": _belis}


def encode(angles: Sequence[Any], feature_map: FeatureMap, layers: int) -> list[Gate]:
    """The gates for one angle, or one vector of angles, per feature. An odd feature out is paired with zero."""
    pairs = list(zip(angles[::2], [*angles[1::2], 0.0], strict=False))
    return [gate for _ in range(layers) for gate in _LAYERS[feature_map](pairs)]


def draw(n_features: int, feature_map: FeatureMap = "dense_angle", layers: int = 1) -> str:
    """The circuit as text, with a line for each qubit."""
    from pennylane.drawer import tape_text
    from pennylane.tape import QuantumScript

    gates = encode([f"x{feature}" for feature in range(n_features)], feature_map, layers)
    return tape_text(QuantumScript(gates), decimals=2, max_length=DRAWING_WIDTH)
