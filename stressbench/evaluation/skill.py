"""The one test of whether a model does better than chance, whatever the primary metric.

It asks whether the model's scores rise with the truth. For classes, its statistic is the area under the ROC curve,
which is 0.5 by chance however uneven they are, and wherever the model draws its line. For an ordered target it
is the rank correlation. Where people have several ratings, that is tested between and within people apart.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from stressbench.arrays import Labels, Matrix, Rows, Vector
from stressbench.components.metrics import share_below
from stressbench.components.metrics.numbers import person_means
from stressbench.engine.results import HeldOut
from stressbench.evaluation.records import ALPHA, Skill
from stressbench.evaluation.significance import ROUNDING
from stressbench.evaluation.uncertainty import Uncertainty
from stressbench.targets.answers import varies_within
from stressbench.targets.target import Target

MOST_GROUPS = 200
DRAWS = 20_000


@dataclass(frozen=True, eq=False)
class Association:
    """One model's ranking of the tested rows, each unit's rows together and in their order."""

    truth: Matrix  # centred, and scaled so that its weighted product with the ranks is the statistic's lead over chance
    ranks: Matrix  # as shares, less 0.5
    weights: Matrix  # one column
    units: Labels
    test_to_train: float

    @cached_property
    def lead(self) -> float:
        return float((self.weights * self.truth * self.ranks).sum())

    @cached_property
    def influence(self) -> Vector:
        """How far each group of units moves the lead."""
        weighted = self.weights * self.truth
        slopes = (weighted * self.ranks).sum(axis=0) / np.maximum((weighted * self.truth).sum(axis=0), ROUNDING)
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
        shared, (swapped, rotated) = 1 + self.test_to_train, self._permuted_variances()
        # No lead can be far out among swapped labels, so the full allowance would deny even a perfect result.
        t, z = self.lead / np.sqrt(
            [between_people * shared, swapped * np.sqrt(shared) + rotated * shared + ROUNDING**2]
        )
        # The few people of a rare class decide most of the lead, so they alone set the degrees of freedom.
        say = np.bincount(self.units, ((self.weights * self.truth) ** 2).sum(axis=1))
        freedom = min(say.sum() ** 2 / (say**2).sum(), count) - 1
        return float(2 * max(stdtr(max(freedom, 1), -t), ndtr(-z)))

    def beats(self, other: "Association") -> bool:
        """Whether its lead is significantly the larger, on the same rows."""
        count, gaps = len(self.influence), self.influence - other.influence
        error = np.sqrt((gaps**2).sum() * count / max(count - 1, 1) * (1 + self.test_to_train))
        return bool(count > 1 and self.lead - other.lead > -stdtrit(count - 1, ALPHA / 2) * error)

    def _permuted_variances(self) -> tuple[float, float]:
        """Those of the lead, were labels swapped between units, and rotated within each. They have a closed form."""
        sizes = np.bincount(self.units)
        starts, weighted = sizes.cumsum() - sizes, self.weights * self.truth
        totals, means = np.add.reduceat(weighted, starts), np.add.reduceat(self.ranks, starts) / sizes[:, None]
        centred = means - means.mean(axis=0)
        swapped, rotated = ((totals.T @ totals) * (centred.T @ centred)).sum() / (len(sizes) - 1), 0.0
        for size in np.unique(sizes[sizes > 1]):
            rows = starts[sizes == size][:, None] + np.arange(size)
            spectrum = (np.fft.rfft(weighted[rows], axis=1) * np.fft.rfft(self.ranks[rows], axis=1).conj()).sum(axis=2)
            rotated += np.fft.irfft(spectrum, size).var(axis=1).sum()
        return float(swapped), float(rotated)


Part: TypeAlias = Literal["all", "between", "within"]


@dataclass(frozen=True, eq=False)
class SkillTests:
    """Those of one split's models."""

    held_out: Mapping[str, HeldOut]
    uncertainty: Uncertainty
    target: Target

    @cached_property
    def parts(self) -> list[Part]:
        answers = next(iter(self.held_out.values())).answers
        has_repeats = answers.subjects is not None and varies_within(answers.true, answers.subjects)
        return ["between", "within"] if self.target.is_ordered and has_repeats else ["all"]

    def of(self, models: Sequence[str], alone: bool = False) -> dict[str, Skill]:
        """Unless each model stands `alone`, the p-values allow for there being several, and for the two parts."""
        found = {model: {part: self.association(model, part) for part in self.parts} for model in models}
        influences = [own.influence for parts in found.values() for own in parts.values()]
        tests = 1 if alone or not models else _effective_tests(np.column_stack(influences))
        skills = {}
        for model, parts in found.items():
            by_part = {str(part): self._skill(model, own, min(own.p * tests, 1.0)) for part, own in parts.items()}
            overall = self._skill(model, self.association(model, "all"), min(own.p for own in by_part.values()))
            skills[model] = replace(overall, parts=by_part if len(parts) > 1 else {})
        return skills

    def association(self, model: str, part: Part) -> Association:
        if (model, part) not in self._found:
            self._found[model, part] = _association(
                self.held_out[model], self.uncertainty, self.target, self._order, part
            )
        return self._found[model, part]

    def _skill(self, model: str, association: Association, p: float) -> Skill:
        if self.target.is_ordered:
            return Skill(model, np.nan, p, association.lead)
        return Skill(model, 0.5 + association.lead, p)

    @cached_property
    def _found(self) -> dict[tuple[str, Part], Association]:
        return {}

    @cached_property
    def _order(self) -> Rows:
        return _by_unit(next(iter(self.held_out.values())), self.uncertainty)


def _by_unit(held_out: HeldOut, uncertainty: Uncertainty) -> Rows:
    """One prediction of each tested row, by unit and then in order of time."""
    firsts = np.unique(held_out.row, return_index=True)[1]
    keys = [held_out.time, held_out.visit, held_out.subject, uncertainty.units]
    return firsts[np.lexsort([key[firsts] for key in keys if key is not None])]


def _association(held_out: HeldOut, uncertainty: Uncertainty, target: Target, order: Rows, part: Part) -> Association:
    weights = np.ones(len(held_out.row)) if uncertainty.weights is None else uncertainty.weights
    weights = weights / weights.sum()
    truth, scores = target.rankings(held_out.answers)
    varies = np.ptp(truth, axis=0) > 0
    # Repeats test a row again, and it gets the mean of its ranks.
    rows, truth = held_out.row[order], truth[order][:, varies]
    own = np.bincount(held_out.row, weights)[rows].astype(float)
    ranks = np.empty(truth.shape)
    for position, column in enumerate(scores.T[varies]):
        ranks[:, position] = np.bincount(held_out.row, weights * share_below(column, weights))[rows] / own - 0.5
    if target.is_ordered and varies.all():
        people = None if held_out.subject is None else held_out.subject[order]
        parts = (_part(values, people, part) for values in (share_below(truth[:, 0], own), ranks[:, 0]))
        truth, ranks = (_standardised(values, own)[:, None] for values in parts)
    else:
        truth = truth - own @ truth
        truth /= (own @ truth**2) * max(varies.sum(), 1)
    return Association(truth, ranks, own[:, None], uncertainty.units[order], uncertainty.test_to_train)


def _part(values: Vector, people: Labels | None, part: Part) -> Vector:
    if part == "all":
        return values
    return person_means(values, people) if part == "between" else values - person_means(values, people)


def _standardised(values: Vector, weights: Vector) -> Vector:
    centred = values - weights @ values
    spread = np.sqrt(weights @ centred**2)
    return centred / spread if spread > 1e-9 else np.zeros(len(values))


def _effective_tests(influences: Matrix) -> float:
    """How many independent tests would pass the level as often as the best of these models does by chance."""
    lengths = np.linalg.norm(influences, axis=0)
    directions = influences[:, lengths > ROUNDING] / lengths[lengths > ROUNDING]
    if directions.shape[1] < 2:
        return 1.0
    best = (np.random.default_rng(0).normal(size=(DRAWS, len(directions))) @ directions).max(axis=1)
    return float(np.clip(ALPHA / 2 / ndtr(-np.quantile(best, 1 - ALPHA / 2)), 1, directions.shape[1]))
