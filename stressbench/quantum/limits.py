"""What fits in memory. Anything larger is refused before the first circuit runs."""

import math

from stressbench.errors import UserError
from stressbench.quantum.circuits import count_qubits

#: For a kernel, and again for the states of its columns.
MOST_BYTES = 4 * 10**9
MOST_QUBITS = 20
MOST_NOISY_QUBITS = 10
# An eigendecomposition holds this many arrays of the kernel's size.
COPIES_IN_A_REPAIR = 4


def state_bytes(n_features: int, noisy: bool) -> int:
    qubits = count_qubits(n_features)
    return 8 * 4**qubits if noisy else 16 * 2**qubits


def most_square_rows(repaired: bool = False) -> int:
    """The most rows whose kernel with themselves fits."""
    return math.isqrt(MOST_BYTES // (8 * (COPIES_IN_A_REPAIR if repaired else 1)))


def check_qubits(n_features: int, noisy: bool) -> None:
    qubits, most = count_qubits(n_features), MOST_NOISY_QUBITS if noisy else MOST_QUBITS
    if qubits > most:
        raise UserError(
            f"{n_features:,} features need {qubits:,} qubits, and the limit{' with noise' if noisy else ''} "
            f"is {most} qubits, or {2 * most} features. "
            "Keep fewer, as with `selector: {type: gini_tree, k: 12}`."
        )
