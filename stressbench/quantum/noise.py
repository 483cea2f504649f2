"""The noise of a device, as channels."""

from typing import Annotated, Any

from pydantic import Field

from stressbench.settings import Settings

Probability = Annotated[float, Field(ge=0, le=1)]


class Noise(Settings):
    """Every gate is followed by the first three channels, in this order."""

    depolarising: Probability = 0
    """The chance that a gate leaves its qubits fully mixed."""
    amplitude_damping: Probability = 0
    """The chance that each qubit of a gate decays from 1 to 0."""
    phase_damping: Probability = 0
    """The chance that each qubit of a gate scatters, which keeps its energy and loses its phase."""
    readout: Probability = 0
    """The chance that each measured bit is flipped."""

    def __bool__(self) -> bool:
        return any(chance for _, chance in self)

    @property
    def is_symmetric(self) -> bool:
        """Whether it acts alike on both halves of a pair's circuit. Only depolarising commutes with every gate."""
        return not (self.amplitude_damping or self.phase_damping or self.readout)

    def after_gate(self, qubits: int) -> Any:
        """The superoperator that follows a gate on one or two qubits."""
        from qiskit.quantum_info import SuperOp
        from qiskit_aer.noise import amplitude_damping_error, depolarizing_error, phase_damping_error

        decay = SuperOp(amplitude_damping_error(self.amplitude_damping))
        damping = decay.compose(SuperOp(phase_damping_error(self.phase_damping)))
        mixing = SuperOp(depolarizing_error(self.depolarising, qubits))
        return mixing.compose(damping if qubits == 1 else damping.tensor(damping))

    def before_measurement(self) -> Any:
        """The superoperator on each qubit. Flipping a qubit just before it is read is flipping the bit."""
        from qiskit.quantum_info import SuperOp
        from qiskit_aer.noise import pauli_error

        return SuperOp(pauli_error([("X", self.readout), ("I", 1 - self.readout)]))
