"""From a card's inputs to the classifier's features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stressbench.arrays import Matrix, Rows, Vector
from stressbench.deploy.card import Card, Input

PROBES = 64


@dataclass(frozen=True, eq=False)
class Steps:
    """The card's features as arrays, for all formats to share. NaN stands for no fill and no category."""

    inputs: Rows
    sentinels: Matrix  # a row for each feature: the numbers that mean missing, padded with NaN
    fills: Vector
    categories: Vector
    centres: Vector
    scales: Vector

    @classmethod
    def of(cls, card: Card) -> Self:
        found = [_sentinels(card.inputs[feature.input]) for feature in card.features]
        sentinels = np.full((len(found), max(map(len, found))), np.nan)
        for row, numbers in zip(sentinels, found, strict=True):
            row[: len(numbers)] = numbers
        steps = np.array([(f.fill, f.category, f.centre, f.scale) for f in card.features], dtype=float)
        return cls(np.array([feature.input for feature in card.features]), sentinels, *steps.T)

    def apply(self, inputs: Matrix) -> Matrix:
        values = inputs[:, self.inputs]
        gaps = ~np.isfinite(values) | (values[:, :, None] == self.sentinels).any(axis=2)
        values = np.where(gaps, self.fills, values)
        values = np.where(np.isnan(self.categories), values, values == self.categories)
        return (values - self.centres) / self.scales


def _sentinels(source: Input) -> list[float]:
    numbers = []
    for spelling in source.missing if source.is_number else []:
        try:
            numbers.append(float(spelling))
        except ValueError:
            continue
    return [number for number in numbers if np.isfinite(number)]


def probes(card: Card) -> Matrix:
    """Made-up rows within the training range. A model that labels them as it did when exported still works."""
    # numpy has frozen this generator's stream, and not that of the newer one.
    shares = np.random.RandomState(0).uniform(size=(PROBES, len(card.inputs)))
    low, high = np.array([(source.low, source.high) for source in card.inputs]).T
    values = low + shares * (high - low)
    return np.where([source.is_number for source in card.inputs], values, values.round())
