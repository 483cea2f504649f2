"""Test the differences between models that were scored on the same folds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, get_args

import numpy as np
import pandas as pd

from stressbench.components.metrics import metrics
from stressbench.evaluation.sentences import comparison_sentence
from stressbench.evaluation.significance import Difference, holm
from stressbench.evaluation.summary import ScoredSplit, is_baseline, scored_splits
from stressbench.evaluation.uncertainty import Estimate, Independent, Test, Uncertainty
from stressbench.runs.run import Run

COLUMNS = [
    *("split", "metric", "model_a", "model_b", *Difference._fields, "p_holm"),
    *("mean_a", "mean_b", "leaky", "dataset", "sentence"),
]
# With more, only the pairs that hold the leader or a baseline are listed.
MOST_MODELS_FOR_ALL_PAIRS = 30
# A majority baseline this far below the largest class was tipped by the rows that were held out.
TIPPED = 0.05


@dataclass(frozen=True, eq=False)
class Entrant:
    name: str
    score: Estimate
    is_baseline: bool
    leaky: bool
    fell_to: float | None = None  # a baseline's own score, where the largest class stands in for it


def compare_within(run: Run) -> pd.DataFrame:
    """Every pair of a run's models, split by split, on its primary metric."""
    splits = scored_splits(run, metrics.parse(run.manifest.metrics[0]))
    return as_table(row for scored in splits for row in compare_paired([scored], {run: ""}))


def as_table(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=COLUMNS)


def compare_paired(group: Sequence[ScoredSplit], prefixes: dict[Run, str], test: Test = "auto") -> list[dict[str, Any]]:
    """Compare the models of splits that share rows, labels and folds. They form one family for Holm's method."""
    # Other features can hide copies or overlap from one of the runs.
    uncertainty = min(
        (scored.uncertainty for scored in group), key=lambda own: get_args(Independent).index(own.independent)
    )
    entrants = _entrants(group, prefixes, uncertainty)
    pairs = _pairs(entrants)
    found = [uncertainty.compare(a.score, b.score, group[0].metric, test) for a, b in pairs]
    unlisted = len(entrants) * (len(entrants) - 1) // 2 - len(pairs)
    adjusted = holm(np.array([difference.p for difference in found]), unlisted)
    return [
        comparison_row(group, a, b, difference, p_holm)
        for (a, b), difference, p_holm in zip(pairs, found, adjusted, strict=True)
    ]


def comparison_row(
    splits: Sequence[ScoredSplit], a: Entrant, b: Entrant, found: Difference, p_holm: float = np.nan
) -> dict[str, Any]:
    metric, means, leaky = splits[0].metric.type, (a.score.mean, b.score.mean), a.leaky or b.leaky
    split = " / ".join(dict.fromkeys(scored.split for scored in splits))
    dataset = " / ".join(dict.fromkeys(scored.run.manifest.dataset.about.name for scored in splits))
    fallen = {one.name: one.fell_to for one in (a, b) if one.fell_to is not None}
    measure = " / ".join(dict.fromkeys(scored.measure for scored in splits))
    sentence = comparison_sentence((a.name, b.name), means, found, p_holm, measure, leaky, fallen)
    values = [split, metric, a.name, b.name, *found, p_holm, *means, leaky, dataset, sentence]
    return dict(zip(COLUMNS, values, strict=True))


def _entrants(group: Sequence[ScoredSplit], prefixes: dict[Run, str], uncertainty: Uncertainty) -> list[Entrant]:
    """The users' models, then the baselines. One that several runs share enters once, under its plain label."""
    own: list[Entrant] = []
    baselines: dict[str, Entrant] = {}
    for scored in group:
        for model in scored.models:
            name, score = prefixes[scored.run] + model, scored.score(model, uncertainty)
            if not is_baseline(scored.run, model):
                own.append(Entrant(name, score, False, scored.leaky))
            elif model not in baselines:
                baselines[model] = Entrant(model, score, True, scored.leaky)
            elif not np.array_equal(baselines[model].score.by_fold, score.by_fold, equal_nan=True):
                baselines[name] = Entrant(name, score, True, scored.leaky)
    return [*own, *_no_lower_than_chance(baselines, group[0].largest_class(uncertainty))]


def _no_lower_than_chance(baselines: dict[str, Entrant], largest: Estimate) -> list[Entrant]:
    """Any model beats a baseline that the split has driven towards 0, so the largest class stands in for it."""
    is_tipped = "majority" in baselines and baselines["majority"].score.mean < largest.mean - TIPPED
    return [
        replace(one, score=largest, fell_to=one.score.mean) if is_tipped and one.score.mean < largest.mean else one
        for one in baselines.values()
    ]


def _pairs(entrants: list[Entrant]) -> list[tuple[Entrant, Entrant]]:
    pairs = combinations(entrants, 2)
    if len(entrants) <= MOST_MODELS_FOR_ALL_PAIRS:
        return list(pairs)
    best = leader(entrants)
    return [(a, b) for a, b in pairs if b.is_baseline or best is a or best is b]


def leader(entrants: Sequence[Entrant]) -> Entrant:
    """The best of the users' models; a baseline only where there is no other."""
    return max(entrants, key=lambda one: (not one.is_baseline, np.nan_to_num(one.score.mean, nan=-np.inf)))
