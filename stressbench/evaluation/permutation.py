"""A permutation test against chance: the whole experiment again, on labels that cannot follow from the signal."""

from collections.abc import Collection, Iterator
from contextvars import Context
from dataclasses import replace

import numpy as np
import pandas as pd

from stressbench import progress
from stressbench.arrays import Labels
from stressbench.cache import Cache, derive_seed
from stressbench.datasets.dataset import Dataset
from stressbench.engine.execute import Executor, Workers
from stressbench.engine.plan import Plan, make_folds
from stressbench.engine.results import Results
from stressbench.evaluation.records import PermutationTest
from stressbench.targets.answers import Prediction


def permuted_labels(dataset: Dataset, rng: np.random.Generator) -> Labels:
    """Break the tie between signal and label, and keep all else that the labels have in common.

    Subjects with one label swap it among themselves. Any other's labels are rotated in time, since shuffling
    would break up the phases that make neighbouring windows alike. Copies of a row count as one subject.
    """
    labels = dataset.labels
    if dataset.subjects:
        groups = dataset.subjects.codes
    elif dataset.timeline is not None:
        groups = np.zeros(len(labels), dtype=np.intp)
    elif dataset.has_copies:
        groups = dataset.patterns
    else:
        return rng.permutation(labels)
    order = np.lexsort(
        (np.arange(len(labels)) if dataset.timeline is None else dataset.timeline, dataset.series, groups)
    )
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    ordered, owner = labels[order], np.repeat(np.arange(len(sizes)), sizes)
    has_one_label = np.minimum.reduceat(ordered, starts) == np.maximum.reduceat(ordered, starts)
    donor = np.arange(len(sizes))
    donor[has_one_label] = rng.permutation(donor[has_one_label])
    places = (np.arange(len(labels)) + rng.integers(sizes)[owner] - starts[owner]) % sizes[donor][owner]
    permuted = np.empty_like(labels)
    permuted[order] = ordered[starts[donor][owner] + places]
    return permuted


def against_chance(plan: Plan, results: Results, leaky: Collection[str], workers: Workers) -> Iterator[PermutationTest]:
    """How often each model's pooled score is reached on permuted labels, with selection and search redone."""
    experiment, metric = plan.experiment, plan.experiment.metrics[0]
    plan = replace(plan, models={label: m for label, m in plan.models.items() if not m.baseline})
    draws = []
    with progress.track("Permuting", experiment.permutations) as advance:
        for number in range(experiment.permutations):
            # A context of its own has no display, which keeps each run's bars out of this one.
            draws.append(Context().run(_pooled_scores, _permuted(plan, number), workers))
            advance(1)
    sign = metric.sign(plan.dataset.target)
    for (model, split), held_out in results.held_out.items():
        chance = sign * pd.Series([draw.get((model, split)) for draw in draws], dtype=float).dropna()
        if len(chance) and not np.isnan(own := metric.score(held_out.answers)):
            p = (1 + (chance.round(12) >= round(sign * own, 12)).sum()) / (1 + len(chance))
            figures = own, sign * chance.mean(), sign * chance.quantile(0.95)
            yield PermutationTest(model, split, metric.type, *figures, len(chance), p, split in leaky)


def _permuted(plan: Plan, number: int) -> Plan:
    seed = plan.experiment.seed
    codes = permuted_labels(plan.dataset, np.random.default_rng(derive_seed(seed, "permutation", number)))
    dataset = replace(plan.dataset, labels=codes)
    # Folds are stratified by the labels, so they are dealt again.
    splits = {
        label: make_folds(split.component, dataset, seed) for label, split in plan.experiment.split_variants.items()
    }
    return replace(plan, dataset=dataset, splits=splits)


class _Forgetful(Cache):
    """Hundreds of fits on meaningless labels would only fill the disk."""

    def put(self, key: str, value: object) -> None:
        return


def _pooled_scores(plan: Plan, workers: Workers) -> dict[tuple[str, str], float]:
    executor, data = Executor(plan, workers), plan.dataset
    executor.cache = _Forgetful("fits", fresh=True)
    fits = executor.execute()
    scores = {}
    for split, folds in plan.splits.items():
        rows = np.concatenate([fold.test for fold in folds])
        for model in plan.models:
            made = [prediction for fold in folds if (prediction := fits[model, fold].outcome.prediction)]
            if len(made) == len(folds):
                answers = data.answers(rows, Prediction.joined(made))
                scores[model, split] = plan.experiment.metrics[0].score(answers)
    return scores
