"""What every format is."""

import sys
from abc import ABC, abstractmethod
from pathlib import Path
from time import perf_counter
from typing import ClassVar, Self

import numpy as np

from stressbench.arrays import Matrix, Vector
from stressbench.components.models import Classifier, Prediction
from stressbench.deploy.card import Card
from stressbench.errors import require_extra

FEWEST_TIMED_ROWS = 100
TIMING_S = 0.5


class Format(ABC):
    """A model in one format. It takes the card's inputs, and labels single windows."""

    name: ClassVar[str]
    runtime: ClassVar[str]  # what runs it
    libraries: ClassVar[tuple[str, ...]]

    #: How many rows it can label in about a minute.
    most_rows: int = sys.maxsize

    @classmethod
    def require(cls) -> None:
        for library in cls.libraries:
            require_extra("export", library, f"the format `{cls.name}`")

    @classmethod
    @abstractmethod
    def holds(cls, stored_type: type) -> bool: ...

    @classmethod
    def paths(cls, out: Path) -> list[Path]:
        """The files that it writes, the model first."""
        return [out]

    @classmethod
    @abstractmethod
    def of(cls, card: Card, classifier: Classifier, stem: str) -> Self:
        """Convert a fitted classifier. `stem` is that of the first file."""

    @abstractmethod
    def contents(self, card: Card) -> list[bytes]:
        """What goes into each file, with the finished card."""

    @property
    def runs_here(self) -> bool:
        return True

    @property
    @abstractmethod
    def size(self) -> int:
        """In bytes, without the card."""

    @abstractmethod
    def predict(self, inputs: Matrix) -> Prediction: ...

    @abstractmethod
    def label_one(self, row: Matrix) -> int:
        """The class of one row, with no more work than that takes."""

    def latencies(self, inputs: Matrix) -> Vector:
        """The seconds for each of the first rows on its own."""
        seconds: list[float] = []
        deadline = perf_counter() + TIMING_S
        for row in inputs[:, None]:
            started = perf_counter()
            self.label_one(row)
            seconds.append(perf_counter() - started)
            if started > deadline and len(seconds) >= FEWEST_TIMED_ROWS:
                break
        return np.array(seconds)
