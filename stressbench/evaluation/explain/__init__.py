"""Explain held-out predictions, each with the model of the fold that held it out."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from stressbench.arrays import Vector
from stressbench.config.explaining import explainers
from stressbench.evaluation.explain.black_box import BlackBox
from stressbench.registry import Registered

__all__ = ["Explainer", "LocalFit", "explainers"]


@dataclass(frozen=True, eq=False)
class LocalFit:
    weights: Vector  # by column
    r2: float
    output: float  # the fit's value at the row


class Explainer(Registered, ABC):
    """A way to explain single rows. One is made for each fold's model."""

    title: ClassVar[str]  # its name in tables and figures
    citation: ClassVar[str] = ""

    def __init__(self, box: BlackBox, samples: int, seed: int) -> None:
        self.box, self.samples, self.seed = box, samples, seed

    @abstractmethod
    def fit(self, values: Vector, outputs: Vector, label: int, sample: int) -> LocalFit:
        """Explain one class's output on a row. Each `sample` number stands for another random draw."""

    def conditions(self, values: Vector) -> list[str]:
        """What each weight belongs to."""
        return [f"{column.name} = {value:g}" for column, value in zip(self.box.columns, values, strict=True)]
