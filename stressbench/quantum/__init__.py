"""Feature maps and their fidelity kernels. Arrays in, arrays out."""

from stressbench.quantum.kernel import fidelity_kernel, nearest_positive_semidefinite

__all__ = ["fidelity_kernel", "nearest_positive_semidefinite"]
