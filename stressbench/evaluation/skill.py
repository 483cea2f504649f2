"""The one test of whether a model does better than chance, whatever the primary metric.

It asks whether the model's scores rise with the truth. For classes, its statistic is the area under the ROC curve,
which is 0.5 by chance however uneven they are, and wherever the model draws its line.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, stdtr

from stressbench.arrays import Labels, Matrix, Rows, Vector
from stressbench.components.metrics import share_below
from stressbench.engine.results import HeldOut
from stressbench.evaluation.records import ALPHA, Skill
from stressbench.evaluation.significance import ROUNDING
from stressbench.evaluation.uncertainty import Uncertainty
from stressbench.targets.target import Target

MOST_GROUPS = 200
DRAWS = 20_000


@dataclass(frozen=True, eq=False)
class Association:
    """One model's ranking of the tested rows, each unit's rows together and in their order."""

    truth: Matrix  # centred, and scaled so that its weighted product with the ranks is the area above 0.5
    ranks: Matrix  # as shares, less 0.5
    weights: Matrix  # one column
    units: Labels
    test_to_train: float

    @cached_property
    def lead(self) -> float:
        return float((self.weights * self.truth * self.ranks).sum())

    @cached_property
    def influence(self) -> Vector:
        """How far each group of units moves the area."""
        weighted = self.weights * self.truth
        slopes = (weighted * self.ranks).sum(axis=0) / (weighted * self.truth).sum(axis=0)
        by_row = (weighted * (self.ranks - slopes * self.truth)).sum(axis=1)
        return np.bincount(self.units % MOST_GROUPS, by_row).astype(float)

    @cached_property
    def p(self) -> float:
        """Two-sided, and 1 below chance. The lead must stand out from two kinds of noise.

        People may respond in opposite ways, which their spread shows. But a few people can agree by luck, as far as
        their labels' number and runs allow. Both variances are raised for the training rows that folds share.
        """
        count = len(self.influence)
        if self.lead < ROUNDING or count < 2:
            return 1.0
        between_people = max((self.influence**2).sum() * count / (count - 1), ROUNDING**2)
        t, z = self.lead / np.sqrt(np.array([between_people, self._permuted_variance()]) * (1 + self.test_to_train))
        # The few people of a rare class decide most of the area, so they alone set the degrees of freedom.
        say = np.bincount(self.units, ((self.weights * self.truth) ** 2).sum(axis=1))
        freedom = min(say.sum() ** 2 / (say**2).sum(), count) - 1
        return float(2 * max(stdtr(max(freedom, 1), -t), ndtr(-z)))

    def _permuted_variance(self) -> float:
        """That of the lead, were labels swapped between units and rotated within each. It has a closed form."""
        sizes = np.bincount(self.units)
        starts, weighted = sizes.cumsum() - sizes, self.weights * self.truth
        totals, means = np.add.reduceat(weighted, starts), np.add.reduceat(self.ranks, starts) / sizes[:, None]
        centred = means - means.mean(axis=0)
        variance = ((totals.T @ totals) * (centred.T @ centred)).sum() / (len(sizes) - 1)
        for size in np.unique(sizes[sizes > 1]):
            rows = starts[sizes == size][:, None] + np.arange(size)
            spectrum = (np.fft.rfft(weighted[rows], axis=1) * np.fft.rfft(self.ranks[rows], axis=1).conj()).sum(axis=2)
            variance += np.fft.irfft(spectrum, size).var(axis=1).sum()
        return max(float(variance), ROUNDING**2)


def measure_skill(
    held_out: Mapping[str, HeldOut], uncertainty: Uncertainty, target: Target, alone: bool = False
) -> dict[str, Skill]:
    """Each model's test. Unless each stands `alone`, the p-values allow for there being several."""
    if not held_out:
        return {}
    order = _by_unit(next(iter(held_out.values())), uncertainty)
    found = {}
    for model, own in held_out.items():
        association = _association(own, uncertainty, target, order)
        found[model] = association.lead, association.p, association.influence
    tests = 1 if alone else _effective_tests(np.column_stack([influence for _, _, influence in found.values()]))
    return {model: Skill(model, 0.5 + lead, min(p * tests, 1.0)) for model, (lead, p, _) in found.items()}


def _by_unit(held_out: HeldOut, uncertainty: Uncertainty) -> Rows:
    """One prediction of each tested row, by unit and then in order of time."""
    firsts = np.unique(held_out.row, return_index=True)[1]
    keys = [held_out.time, held_out.visit, held_out.subject, uncertainty.units]
    return firsts[np.lexsort([key[firsts] for key in keys if key is not None])]


def _association(held_out: HeldOut, uncertainty: Uncertainty, target: Target, order: Rows) -> Association:
    weights = np.ones(len(held_out.row)) if uncertainty.weights is None else uncertainty.weights
    weights = weights / weights.sum()
    truth, scores = target.rankings(held_out.answers)
    varies = np.ptp(truth, axis=0) > 0
    truth = truth[:, varies] - weights @ truth[:, varies]
    truth /= (weights @ truth**2) * max(varies.sum(), 1)
    # Repeats test a row again, and it gets the mean of its ranks.
    rows = held_out.row[order]
    own_weights = np.bincount(held_out.row, weights)[rows].astype(float)
    ranks = np.empty((len(rows), varies.sum()))
    for position, column in enumerate(scores.T[varies]):
        ranks[:, position] = np.bincount(held_out.row, weights * share_below(column, weights))[rows] / own_weights - 0.5
    return Association(truth[order], ranks, own_weights[:, None], uncertainty.units[order], uncertainty.test_to_train)


def _effective_tests(influences: Matrix) -> float:
    """How many independent tests would pass the level as often as the best of these models does by chance."""
    lengths = np.linalg.norm(influences, axis=0)
    directions = influences[:, lengths > ROUNDING] / lengths[lengths > ROUNDING]
    if directions.shape[1] < 2:
        return 1.0
    best = (np.random.default_rng(0).normal(size=(DRAWS, len(directions))) @ directions).max(axis=1)
    return float(np.clip(ALPHA / 2 / ndtr(-np.quantile(best, 1 - ALPHA / 2)), 1, directions.shape[1]))
