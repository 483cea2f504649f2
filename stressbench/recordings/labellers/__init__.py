"""Labellers say which phases a recording has. Every module here is searched for them."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stressbench.recordings.phases import Phase
from stressbench.registry import Component, Registry
from stressbench.settings import Cell
from stressbench.signals.recording import Recording

__all__ = ["Labeller", "Phase", "Visit", "labellers"]


@dataclass(frozen=True)
class Visit:
    """One recording of one subject."""

    subject: Cell
    name: Cell | None
    path: Path

    @property
    def who(self) -> str:
        return f"subject {self.subject}" + ("" if self.name is None else f", visit {self.name}")

    @property
    def columns(self) -> dict[str, Cell]:
        return {"subject": self.subject} | ({} if self.name is None else {"visit": self.name})


class Labeller(Component):
    @abstractmethod
    def phases(self, visit: Visit, recording: Recording) -> Sequence[Phase[Any]]:
        """`recording` has its start, duration and gaps, and no samples: labels must not come from the signals."""

    def expected(self) -> Mapping[tuple[Cell, Cell | None], str] | None:
        """The subjects and visits that it has labels for, each with where that is written. None stands for all."""
        return None

    @property
    def title(self) -> str:
        """What messages call the labels."""
        return f"the `{self.type}` labels"

    def notes(self) -> list[str]:
        """What the user should know about the labels."""
        return []

    def paths(self) -> list[Path]:
        """The user's own files that it reads."""
        return []


labellers: Registry[Labeller] = Registry("labeller", __name__)
