"""The fidelity kernel: the chance of reading all zeros after one row's circuit and the inverse of another's.

No circuit is run for a pair. Each row is simulated once, and the pairs are a matrix product.
"""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, ValidationError

from stressbench.arrays import Matrix
from stressbench.errors import UserError
from stressbench.quantum import limits, simulators
from stressbench.quantum.circuits import FeatureMap, count_qubits, encode
from stressbench.quantum.noise import Noise
from stressbench.settings import Settings, describe

# Rows are simulated this many bytes of states at a time, and multiplied in blocks that stay in the cache.
BATCH_BYTES = 2**25
BLOCK_ROWS = 128


class Circuit(Settings):
    """A feature map, and the device that it runs on."""

    feature_map: FeatureMap = "dense_angle"
    """`dense_angle` is Onim et al.'s RX, RZ and CNOT chain; `belis`, with three layers, the circuit they cite."""
    layers: Annotated[int, Field(ge=1, le=1000)] = 1
    """How often the feature map is repeated. One layer of `dense_angle` is a classical kernel."""
    backend: Literal["pennylane", "aer"] = "pennylane"
    """The simulator of noiseless circuits. Noise always runs on Aer."""
    shots: Annotated[int, Field(ge=1, le=10**12)] | None = None
    """Measurements for each pair of rows; `null` for exact probabilities."""
    noise: Noise = Noise()
    """The chances of `depolarising`, `amplitude_damping`, `phase_damping` and `readout` errors."""

    @property
    def needs_repair(self) -> bool:
        """Whether its kernels may have negative eigenvalues."""
        return self.shots is not None or not self.noise.is_symmetric

    def most_columns(self, n_features: int, square: bool) -> int:
        """How many rows can be the columns of a kernel; if `square`, its rows as well."""
        limits.check_qubits(n_features, bool(self.noise))
        most = limits.MOST_BYTES // limits.state_bytes(n_features, bool(self.noise))
        if not square:
            return most
        return min(most if self.noise.is_symmetric else most // 2, limits.most_square_rows(self.needs_repair))

    def simulate(self, angles: Matrix, threads: int, inverted: bool) -> Iterator[NDArray[Any]]:
        """Batches of the rows' states, or if `inverted`, of what their inverse circuits measure."""
        qubits = count_qubits(angles.shape[1])
        size = max(1, BATCH_BYTES // limits.state_bytes(angles.shape[1], bool(self.noise)))
        for start in range(0, len(angles), size):
            gates = encode(list(angles[start : start + size].T), self.feature_map, self.layers)
            if self.noise:
                run = simulators.noisy_effects if inverted else simulators.noisy_states
                yield run(gates, qubits, self.noise, threads)
            elif self.backend == "aer":
                yield simulators.aer_states(gates, qubits, threads)
            else:
                yield simulators.pennylane_states(gates, qubits)


class FidelityKernel:
    """The kernel with some fixed rows as its columns. Their circuits run once, here.

    Under most noise, it matters which row of a pair comes first. Training needs the mean of `both_orders`, and test
    rows then need it too, or their scores would be shifted against the threshold.
    """

    def __init__(self, circuit: Circuit, angles: Matrix, seed: int, threads: int, both_orders: bool = True) -> None:
        self.circuit, self._seed, self._threads = circuit, seed, threads
        self._is_doubled = both_orders and not circuit.noise.is_symmetric
        qubits = count_qubits(angles.shape[1])
        width, kind = (4**qubits, float) if circuit.noise else (2**qubits, complex)
        self._columns: NDArray[Any] = np.empty((len(angles), width * (2 if self._is_doubled else 1)), kind)
        _fill(self._columns, self._vectors(angles, inverted=True))

    def square(self) -> Matrix:
        """The kernel of those rows with themselves: symmetric, and positive semi-definite."""
        kernel = np.empty((len(self._columns), len(self._columns)))
        rng = np.random.default_rng([self._seed, 0])
        for start in range(0, len(kernel), BLOCK_ROWS):
            rows, onwards = slice(start, start + BLOCK_ROWS), slice(start, None)
            vectors = self._columns[rows]
            if self._is_doubled:
                vectors = np.roll(vectors, vectors.shape[1] // 2, axis=1)
            # A device measures each pair once, so the lower triangle is a copy of the upper.
            strip = self._sampled(_chances(vectors, self._columns[onwards]), rng)
            corner = strip[:, : len(strip)]
            corner[:] = np.triu(corner) + np.triu(corner, 1).T
            kernel[rows, onwards], kernel[onwards, rows] = strip, strip.T
        return nearest_positive_semidefinite(kernel) if self.circuit.needs_repair else kernel

    def blocks(self, angles: Matrix) -> Iterator[Matrix]:
        """The kernel of other rows with those, a few rows at a time."""
        rng = np.random.default_rng([self._seed, 1])
        for vectors in self._vectors(angles, inverted=False):
            for start in range(0, len(vectors), BLOCK_ROWS):
                yield self._sampled(_chances(vectors[start : start + BLOCK_ROWS], self._columns), rng)

    def _vectors(self, angles: Matrix, inverted: bool) -> Iterator[NDArray[Any]]:
        batches = self.circuit.simulate(angles, self._threads, inverted)
        if not self._is_doubled:
            return batches
        # A row is (state, effect) and a column (effect, state), so one product holds both orders.
        opposites = self.circuit.simulate(angles, self._threads, not inverted)
        return (np.hstack(halves) / np.sqrt(2) for halves in zip(batches, opposites, strict=True))

    def _sampled(self, chances: Matrix, rng: np.random.Generator) -> Matrix:
        # Each shot reads all zeros or does not, so the count is binomial.
        shots = self.circuit.shots
        return chances if shots is None else rng.binomial(shots, chances) / shots


def _chances(states: NDArray[Any], effects: NDArray[Any]) -> Matrix:
    products = states.conj() @ effects.T
    chances = products.real**2 + products.imag**2 if np.iscomplexobj(products) else products
    return np.clip(chances, 0, 1, out=chances)


def _fill(whole: NDArray[Any], blocks: Iterator[NDArray[Any]]) -> None:
    """Stack blocks of rows without holding them twice."""
    start = 0
    for block in blocks:
        whole[start : start + len(block)] = block
        start += len(block)


def nearest_positive_semidefinite(kernel: Matrix) -> Matrix:
    """A symmetric matrix with its negative eigenvalues set to zero, which is the least change that removes them."""
    from scipy.linalg import eigh

    values, vectors = eigh(kernel, driver="evd")
    negative = vectors[:, values < 0] * np.sqrt(-values[values < 0])
    return kernel + negative @ negative.T


def fidelity_kernel(
    a: ArrayLike,
    b: ArrayLike | None = None,
    layers: int = 1,
    *,
    feature_map: FeatureMap = "dense_angle",
    backend: Literal["pennylane", "aer"] = "pennylane",
    shots: int | None = None,
    noise: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Matrix:
    """The fidelity of each row of `a` with each row of `b`. Both hold angles in radians, two to a qubit.

    Without `b`, it is the kernel of `a` with itself, made symmetric and positive semi-definite for training.
    `noise` gives the chances of `depolarising`, `amplitude_damping`, `phase_damping` and `readout` errors.
    """
    from joblib import cpu_count

    circuit = _circuit(feature_map=feature_map, layers=layers, backend=backend, shots=shots, noise=dict(noise or {}))
    rows = _angles(a, "a")
    columns = rows if b is None else _angles(b, "b")
    if rows.shape[1] != columns.shape[1]:
        raise UserError(f"`a` has {rows.shape[1]} features and `b` has {columns.shape[1]}. Give both the same ones.")
    most = circuit.most_columns(rows.shape[1], square=b is None)
    if len(columns) > most:
        raise UserError(
            f"`{'a' if b is None else 'b'}` has {len(columns):,} rows, and the limit for this circuit on "
            f"{count_qubits(rows.shape[1])} qubits is {most:,}. Use fewer rows or fewer features."
        )
    if 8 * len(rows) * len(columns) > limits.MOST_BYTES:
        raise UserError(
            f"a kernel of {len(rows):,} × {len(columns):,} rows is past the limit of "
            f"{limits.MOST_BYTES // 8:,} entries. Pass `a` in parts."
        )
    kernel = FidelityKernel(circuit, columns, seed, cpu_count(), both_orders=b is None)
    if b is None:
        return kernel.square()
    whole = np.empty((len(rows), len(columns)))
    _fill(whole, kernel.blocks(rows))
    return whole


def _circuit(**given: Any) -> Circuit:
    written = {key: value.item() if isinstance(value, np.generic) else value for key, value in given.items()}
    try:
        return Circuit.model_validate(written)
    except ValidationError as error:
        key, message = describe(error, written)[0]
        raise UserError(f"{'.'.join(map(str, key))}: {message}") from None


def _angles(given: ArrayLike, name: str) -> Matrix:
    angles = np.asarray(given, dtype=float)
    if angles.ndim != 2 or angles.shape[1] == 0:
        raise UserError(f"`{name}` has the shape {angles.shape}. Give it rows × features, with one feature or more.")
    if not np.isfinite(angles).all():
        row, feature = np.argwhere(~np.isfinite(angles))[0]
        raise UserError(f"`{name}[{row}, {feature}]` is {angles[row, feature]}, which is not an angle. Fill it in.")
    return angles
