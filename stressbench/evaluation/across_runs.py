"""Compare several runs: pair those that can be paired, say why the others cannot, and rank across datasets."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stressbench.components.metrics import Metric
from stressbench.evaluation.comparisons import Entrant, as_table, compare_paired, comparison_row, leader
from stressbench.evaluation.pairing import Pairing
from stressbench.evaluation.sentences import p_value
from stressbench.evaluation.significance import ALPHA, Difference, friedman
from stressbench.evaluation.summary import ScoredSplit, is_baseline, scored_splits
from stressbench.evaluation.uncertainty import Test
from stressbench.runs.run import Run


@dataclass(frozen=True, eq=False)
class Ranking:
    """Mean ranks over datasets, best first, with Friedman's test and Nemenyi's critical difference."""

    mean_ranks: pd.Series
    n_datasets: int
    statistic: float
    p: float
    critical_difference: float
    leaky: bool

    @property
    def sentence(self) -> str:
        outcome = "differed" if self.p < ALPHA else "did not differ significantly"
        return (
            f"Across {self.n_datasets} datasets{', some with leaky splits' * self.leaky}, the ranks of the "
            f"{len(self.mean_ranks)} models {outcome} (Friedman's test, statistic {self.statistic:.2f}, "
            f"{p_value(self.p)}; Nemenyi's critical difference {self.critical_difference:.2f})."
        )

    def to_frame(self) -> pd.DataFrame:
        table = self.mean_ranks.rename_axis("model").reset_index(name="mean_rank")
        shared = ("n_datasets", "statistic", "p", "critical_difference", "leaky")
        return table.assign(**{name: getattr(self, name) for name in shared})


@dataclass(frozen=True, eq=False)
class Comparison:
    scores: pd.DataFrame  # the columns of summary.csv, after `run` and `dataset`
    families: list[pd.DataFrame]  # the pairs of each group that shares rows, labels and folds
    unpaired: pd.DataFrame  # the leaders of runs that share no such group
    ranking: Ranking | None

    @property
    def pairs(self) -> pd.DataFrame:
        tables = [table for table in [*self.families, self.unpaired] if len(table)]
        return pd.concat(tables, ignore_index=True) if tables else self.unpaired


def compare_runs(runs: Sequence[Run], metric: Metric, test: Test = "auto") -> Comparison:
    names = _names(runs)
    prefixes = {run: f"{name}/" * (len(runs) > 1) for run, name in names.items()}
    splits = {run: scored_splits(run, metric) for run in runs}
    pairing = Pairing(runs)
    groups: dict[tuple[object, ...], list[ScoredSplit]] = {}
    for own in splits.values():
        # Two splits of one run may have the same folds, and are still reported apart.
        seen: Counter[object] = Counter()
        for scored in own:
            key = pairing.key(scored)
            seen[key] += 1
            groups.setdefault((key, seen[key]), []).append(scored)
    paired = {pair for group in groups.values() for pair in combinations([scored.run for scored in group], 2)}
    headlines = [min(own, key=lambda scored: scored.leaky) for own in splits.values()]
    leaders = {scored: _leader(scored, prefixes[scored.run]) for scored in headlines}
    unpaired = [
        _side_by_side(a, b, leaders, pairing.obstacle(a, b))
        for a, b in combinations(headlines, 2)
        if (a.run, b.run) not in paired
    ]
    scores = [
        {"run": names[run], "dataset": run.manifest.dataset.about.name} | scored.summary_row(model)
        for run, own in splits.items()
        for scored in own
        for model in scored.models
    ]
    families = [as_table(compare_paired(group, prefixes, test)) for group in groups.values()]
    families.sort(key=lambda pairs: bool(pairs["leaky"].any()))
    return Comparison(pd.DataFrame(scores), families, as_table(unpaired), _rank(headlines, pairing))


def _names(runs: Sequence[Run]) -> dict[Run, str]:
    """Folder names, with as much of the path as tells them apart."""
    if len({run.folder.name for run in runs}) == len(runs):
        return {run: run.folder.name for run in runs}
    parent = Path(os.path.commonpath([run.folder.parent for run in runs]))
    return {run: run.folder.relative_to(parent).as_posix() for run in runs}


def _leader(scored: ScoredSplit, prefix: str) -> Entrant:
    run = scored.run
    return leader([Entrant(prefix + m, scored.score(m), is_baseline(run, m), scored.leaky) for m in scored.models])


def _side_by_side(a: ScoredSplit, b: ScoredSplit, leaders: dict[ScoredSplit, Entrant], reason: str) -> dict[str, Any]:
    difference = Difference.untested(leaders[a].score.mean - leaders[b].score.mean, reason)
    return comparison_row([a, b], leaders[a], leaders[b], difference)


def _rank(headlines: Sequence[ScoredSplit], pairing: Pairing) -> Ranking | None:
    """Rank the models that every dataset has. Each dataset counts once, with a clean split where it has one."""
    by_dataset: dict[Run, list[ScoredSplit]] = {}
    for scored in sorted(headlines, key=lambda scored: scored.leaky):
        chosen = by_dataset.setdefault(pairing.dataset_of[scored.run], [])
        if not chosen or pairing.key(chosen[0]) == pairing.key(scored):
            chosen.append(scored)
    scores = pd.DataFrame(
        {m: own.score(m).mean for own in reversed(chosen) for m in own.models if not is_baseline(own.run, m)}
        for chosen in by_dataset.values()
    ).dropna(axis="columns")
    n_datasets, n_models = scores.shape
    if min(n_datasets, n_models) < 2:
        return None
    from scipy.stats import studentized_range

    ranks = scores.round(12).rank(axis="columns", ascending=False)
    error = np.sqrt(n_models * (n_models + 1) / (12 * n_datasets))
    critical = studentized_range.ppf(1 - ALPHA, n_models, np.inf) * error
    leaky = any(scored.leaky for chosen in by_dataset.values() for scored in chosen)
    return Ranking(ranks.mean().sort_values(kind="stable"), n_datasets, *friedman(ranks.to_numpy()), critical, leaky)
