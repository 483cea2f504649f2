"""Splits divide a dataset's rows into folds."""

from abc import abstractmethod
from typing import Literal

from stressbench.components.splits.folds import Fold, Unit, safe_unit
from stressbench.datasets.dataset import Dataset
from stressbench.errors import UserError
from stressbench.registry import Component, Registry


class Split(Component):
    by: Literal["auto", "subject", "row"] = "auto"
    """`auto` keeps subjects whole; without them, blocks of time or copies of a row. `row` keeps nothing whole."""

    @abstractmethod
    def make(self, dataset: Dataset, seed: int) -> list[Fold]: ...

    def unit(self, dataset: Dataset) -> Unit:
        """What this split, and the inner folds of its searches, keep on one side."""
        if self.by == "subject" and dataset.subjects is None:
            raise UserError("the dataset has no subjects. Name its `subject` column.", at=("by",))
        return "row" if self.by == "row" else safe_unit(dataset)


splits: Registry[Split] = Registry("split", __name__)
