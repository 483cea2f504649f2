"""What every format is."""

import builtins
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
from stressbench.registry import Registered, Registry

FEWEST_TIMED_ROWS = 100
TIMING_S = 0.5


class Format(Registered, ABC):
    """A model in one format. It takes the card's inputs, and labels single windows."""

    runtime: ClassVar[str]  # what runs it
    libraries: ClassVar[tuple[str, ...]] = ()
    #: How its check runs it, to begin a sentence.
    checked_by: ClassVar[str] = "Run again"
    #: Whether other programs run the file, which must then compute features and smooth for themselves.
    stands_alone: ClassVar[bool] = True

    #: How many rows it can label in about a minute.
    most_rows: int = sys.maxsize

    @classmethod
    def require(cls) -> None:
        for library in cls.libraries:
            require_extra("export", library, f"the format `{cls.type}`")

    @classmethod
    @abstractmethod
    def holds(cls, sklearn_type: builtins.type) -> bool: ...

    @classmethod
    def paths(cls, out: Path) -> list[Path]:
        """The files that it writes, the model first."""
        return [out]

    @classmethod
    @abstractmethod
    def of(cls, card: Card, classifier: Classifier, stem: str) -> Self:
        """Convert a fitted classifier. `stem` is that of the first file."""

    @classmethod
    def card_in(cls, path: Path) -> bytes | None:
        """The card's text, where the file is in this format and can be opened again."""
        return None

    @classmethod
    def open(cls, card: Card, content: bytes) -> Self:
        raise NotImplementedError(f"a file in the format `{cls.type}` cannot be opened")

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
    def label_one(self, row: Matrix) -> float:
        """The class or the number of one row, with no more work than that takes."""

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


formats: Registry[Format] = Registry("format", "stressbench.deploy.formats")
