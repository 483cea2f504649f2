"""From how a split was made to the interval and the test that fit it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self, TypeAlias

import numpy as np

from stressbench.arrays import Labels, Mask, Rows, Vector
from stressbench.components.metrics import CountMetric, Metric
from stressbench.engine.results import HeldOut, Results
from stressbench.evaluation import significance
from stressbench.evaluation.records import Finding
from stressbench.evaluation.significance import IDENTICAL, ROUNDING, Difference, NamedTest, Spread

Test: TypeAlias = Literal["auto", "paired_t", "wilcoxon"]
#: What counts as one independent observation, from the most cautious to the least.
Independent: TypeAlias = Literal["subjects", "blocks of time", "blocks of rows", "distinct rows", "rows"]

BLOCKS = 10
# The jackknife leaves out one unit at a time, or one of so many groups of units.
MOST_GROUPS = 50


@dataclass(frozen=True, eq=False)
class Estimate:
    """One model's mean score on a split, with what its uncertainty needs to judge it."""

    mean: float
    by_fold: Vector
    parts: Vector  # the score of each fold, or the mean without each group
    correct: Mask | None  # by row, where McNemar's test applies


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The folds of a split. `rows` and `units` have an entry for each prediction, fold after fold."""

    n_train: Rows
    n_test: Rows
    repeats: int
    independent: Independent
    rows: Rows
    units: Labels
    folds_are_samples: bool = True
    is_pooled: bool = False

    @classmethod
    def of(cls, results: Results, split: str, findings: Iterable[Finding]) -> Self:
        model = next(model for model, own in results.held_out if own == split)
        folds, held_out = results.folds_of[model, split], results.held_out[model, split]
        has_overlap = any(finding.leak == "windows" and finding.split == split for finding in findings)
        independent, units = _independent_units(results, held_out, has_overlap)
        # Folds that all hold the same people say nothing about how people differ.
        record = results.manifest.splits[split]
        are_samples = record.folds_are_samples and not (independent == "subjects" and record.unit == "row")
        sizes = folds["n_train"].to_numpy(), folds["n_test"].to_numpy()
        return cls(*sizes, folds["repeat"].nunique(), independent, held_out.row, units, are_samples)

    def pooled(self) -> Self:
        """All predictions as one fold, for a metric that no single fold defines."""
        n_train, n_test = self.n_train.mean(keepdims=True).astype(int), self.n_test.sum(keepdims=True)
        return replace(self, n_train=n_train, n_test=n_test, is_pooled=True)

    @property
    def uses_folds(self) -> bool:
        return len(self.n_test) > 1 and self.folds_are_samples

    @property
    def test(self) -> NamedTest:
        if not self.uses_folds:
            return NamedTest(f"jackknife t-test over {self.independent}", "Efron and Stein 1981")
        is_by_person = self.independent == "subjects" and len(self.n_test) == self._n_units and self.repeats == 1
        return NamedTest(f"corrected t-test over {'subjects' if is_by_person else 'folds'}", "Nadeau and Bengio 2003")

    def by_fold(self, held_out: HeldOut, metric: Metric) -> Vector:
        return np.array([metric.score(held_out.take(fold).answers) for fold in self._folds])

    def score(self, held_out: HeldOut, metric: Metric, by_fold: Vector | None = None) -> Estimate:
        if by_fold is None or self.is_pooled:
            by_fold = self.by_fold(held_out, metric)
        defined = ~np.isnan(by_fold)
        if not defined.any():
            return Estimate(np.nan, by_fold, np.empty(0), None)
        mean = float(by_fold[defined].mean())
        if self.uses_folds:
            return Estimate(mean, by_fold, by_fold, None)
        without = np.array([self._without_each_group(held_out, metric, fold) for fold in self._folds])[defined]
        is_paired_count = self.independent == "rows" and metric.counts_correct_rows
        correct = held_out.answers.true == held_out.answers.predicted if is_paired_count else None
        # A fold that loses a class with a group keeps its own score, unless there is no other fold.
        filled = np.where(np.isnan(without), by_fold[defined, None], without) if len(without) > 1 else without
        return Estimate(mean, by_fold, filled.mean(axis=0), correct)

    def interval(self, score: Estimate, metric: Metric) -> tuple[float, float]:
        """The 95% interval of a score: within the metric's bounds, and no narrower than Wilson's."""
        spread = self._spread(score.parts)
        if spread is None:
            return np.nan, np.nan
        lowest, highest = metric.bounds
        if np.isinf(highest - lowest):
            return max(score.mean - spread.margin, lowest), min(score.mean + spread.margin, highest)
        share = (score.mean - lowest) / (highest - lowest)
        # Folds can agree by luck, or because all are perfect. Then only the count of observations is left.
        is_extreme = min(share, 1 - share) < ROUNDING
        count = self._n_units if is_extreme or self.independent == "distinct rows" else self._n_rows
        low, high = (lowest + (highest - lowest) * edge for edge in significance.wilson(share, count))
        low, high = min(low, score.mean - spread.margin), max(high, score.mean + spread.margin)
        return max(low, lowest), min(high, highest)

    def compare(self, a: Estimate, b: Estimate, metric: Metric, test: Test = "auto") -> Difference:
        found = self._test(a, b) if test == "auto" else self._test_as_asked(a.by_fold - b.by_fold, test)
        widest = metric.bounds[1] - metric.bounds[0]
        return found._replace(ci_low=max(found.ci_low, -widest), ci_high=min(found.ci_high, widest))

    def _test(self, a: Estimate, b: Estimate) -> Difference:
        difference = a.mean - b.mean
        if np.isnan(difference):
            return Difference.untested(difference, "the metric is undefined on the test rows")
        if a.correct is not None and b.correct is not None and (a.correct != b.correct).any():
            only_a, only_b = int((a.correct > b.correct).sum()), int((b.correct > a.correct).sum())
            return significance.mcnemar(only_a, only_b, len(a.correct))
        spread = self._spread(a.parts - b.parts)
        if spread is None:
            return Difference.untested(difference, f"too few {'folds' if self.uses_folds else self.independent}")
        return self._t_test(difference, spread, self.test)

    def _test_as_asked(self, differences: Vector, test: Test) -> Difference:
        differences = differences[~np.isnan(differences)]
        if len(differences) < 2:
            return Difference.untested(differences[0] if len(differences) else np.nan, "too few folds")
        found = self._t_test(
            differences.mean(), significance.plain_spread(differences), NamedTest("plain paired t-test")
        )
        if test == "paired_t" or found is IDENTICAL:
            return found
        from scipy.stats import wilcoxon

        ranked = wilcoxon(differences.round(12))
        return found._replace(test=NamedTest("Wilcoxon signed-rank test"), statistic=ranked.statistic, p=ranked.pvalue)

    def _t_test(self, difference: float, spread: Spread, test: NamedTest) -> Difference:
        if spread.error > ROUNDING:
            return significance.t_test(difference, spread, test)
        if abs(difference) < ROUNDING:
            return IDENTICAL
        # The same gap everywhere is not certainty: take the least error that a gap of this size can have.
        least = np.sqrt(max(abs(difference) * (1 - abs(difference)), 1 / self._n_units) / self._n_units)
        return significance.t_test(difference, spread._replace(error=least), test)

    def _spread(self, parts: Vector) -> Spread | None:
        if self.uses_folds:
            parts = parts[~np.isnan(parts)]
        if len(parts) < 2 or np.isnan(parts).any():
            return None
        if self.uses_folds:
            test_to_train = self.n_test.sum() / self.n_train.sum()
            return significance.corrected_spread(parts, test_to_train, self._disjoint_folds, self._n_units)
        return significance.jackknife_spread(parts, self._n_rows / self.n_train.mean())

    def _without_each_group(self, held_out: HeldOut, metric: Metric, fold: slice) -> Vector:
        held_out, groups = held_out.take(fold), self._groups[fold]
        count = min(self._n_units, MOST_GROUPS)
        if count < 2:
            return np.full(count, np.nan)
        if not isinstance(metric, CountMetric):
            kept = (held_out.take(groups != group).answers for group in range(count))
            return np.array([metric.score(answers) if len(answers.true) else np.nan for answers in kept])
        answers, n = held_out.answers, held_out.answers.n_classes
        cells = (groups * n + answers.true) * n + answers.predicted
        own = np.bincount(cells, minlength=count * n * n).reshape(count, n, n)
        return metric.of_counts(answers.counts - own, answers.positive)

    @cached_property
    def _folds(self) -> list[slice]:
        return [slice(end - size, end) for size, end in zip(self.n_test, self.n_test.cumsum(), strict=True)]

    @cached_property
    def _groups(self) -> Labels:
        return (np.cumsum(np.bincount(self.units) > 0) - 1)[self.units] % MOST_GROUPS

    @cached_property
    def _disjoint_folds(self) -> float:
        """How many folds without a common test row would be as informative: Kish's effective size, in folds."""
        times_tested = np.bincount(self.rows)
        return float(len(self.n_test) * times_tested.sum() / (times_tested**2).sum())

    @cached_property
    def _n_units(self) -> int:
        return int(np.count_nonzero(np.bincount(self.units)))

    @cached_property
    def _n_rows(self) -> int:
        return int(np.count_nonzero(np.bincount(self.rows)))


def _independent_units(results: Results, held_out: HeldOut, has_overlap: bool) -> tuple[Independent, Labels]:
    data = results.manifest.dataset
    if held_out.subject is not None and len(data.subjects or ()) > 1:
        return ("rows", held_out.row) if len(data.subjects or ()) == data.n_rows else ("subjects", held_out.subject)
    if held_out.time is not None:
        return "blocks of time", _blocks(held_out.time)
    if has_overlap:
        return "blocks of rows", _blocks(held_out.row)
    if (copies := results.detail("copies")) is not None:
        return "distinct rows", copies["pattern"].to_numpy()[held_out.row]
    return "rows", held_out.row


def _blocks(positions: Vector | Rows) -> Labels:
    distinct, places = np.unique(positions, return_inverse=True)
    return places * BLOCKS // len(distinct)
