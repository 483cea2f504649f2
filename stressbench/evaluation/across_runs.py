"""Compare several runs: pair those that can be paired, say why the others cannot, and rank across datasets."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from stressbench.components.metrics import Metric
from stressbench.engine.results import Results
from stressbench.evaluation.comparisons import Entrant, as_pair, compare_paired
from stressbench.evaluation.evaluated_run import EvaluatedRun
from stressbench.evaluation.pairing import Pairing
from stressbench.evaluation.records import ALPHA, Leaderboard, Pair, Scale
from stressbench.evaluation.scoring import ScoredSplit, scale_of, scored_splits
from stressbench.evaluation.sentences import p_value
from stressbench.evaluation.significance import Difference, friedman
from stressbench.evaluation.uncertainty import Test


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
            f"Across {self.n_datasets} datasets{', some with leaky splits' if self.leaky else ''}, the ranks of the "
            f"{len(self.mean_ranks)} models {outcome} (Friedman's test, statistic {self.statistic:.2f}, "
            f"{p_value(self.p)}; Nemenyi's critical difference {self.critical_difference:.2f})."
        )

    def to_frame(self) -> pd.DataFrame:
        table = self.mean_ranks.rename_axis("model").reset_index(name="mean_rank")
        shared = ("n_datasets", "statistic", "p", "critical_difference", "leaky")
        return table.assign(**{name: getattr(self, name) for name in shared})


@dataclass(frozen=True, eq=False)
class Family:
    """The pairs of the splits that share rows, labels and folds."""

    pairs: list[Pair]
    best: str | None  # of the users' own models


@dataclass(frozen=True, eq=False)
class Comparison:
    runs: Mapping[str, EvaluatedRun]  # by name
    metric: Scale
    boards: Mapping[str, list[Leaderboard]]  # each run's splits, the one that leads its report first
    families: list[Family]  # the clean ones first
    unpaired: list[Pair]  # the leaders of runs that share no family
    ranking: Ranking | None

    @property
    def pairs(self) -> list[Pair]:
        return [*(pair for family in self.families for pair in family.pairs), *self.unpaired]

    @property
    def clean_first(self) -> list[tuple[str, Leaderboard]]:
        """Every split of every run, with the run's name."""
        boards = [(name, board) for name, own in self.boards.items() for board in own]
        return sorted(boards, key=lambda named: named[1].leaky)

    @property
    def notable_pairs(self) -> list[Pair]:
        """Clean ones before leaky ones, and the users' own models before baselines."""
        return sorted(self.pairs, key=lambda pair: (pair.leaky, pair.has_baseline, np.nan_to_num(pair.p, nan=2)))

    def scores_frame(self) -> pd.DataFrame:
        """The rows of `scores.csv`."""
        return pd.DataFrame(
            {"run": name, "dataset": self.runs[name].manifest.dataset.about.name} | vars(score)
            for name, boards in self.boards.items()
            for board in boards
            for score in board.scores.values()
        )


def compare_runs(runs: Mapping[str, EvaluatedRun], metric: Metric, test: Test = "auto") -> Comparison:
    prefixes: dict[Results, str] = {run: f"{name}/" if len(runs) > 1 else "" for name, run in runs.items()}
    splits = {name: _leading_first(run, metric) for name, run in runs.items()}
    pairing = Pairing(list(runs.values()))
    groups: dict[tuple[object, ...], list[ScoredSplit]] = {}
    for own in splits.values():
        # Two splits of one run may have the same folds, and are still reported apart.
        seen: Counter[object] = Counter()
        for scored in own:
            key = pairing.key(scored)
            seen[key] += 1
            groups.setdefault((key, seen[key]), []).append(scored)
    paired = {pair for group in groups.values() for pair in combinations([scored.results for scored in group], 2)}
    leading = [own[0] for own in splits.values()]
    scale = scale_of(metric, leading[0].results.manifest.target)
    unpaired = []
    for a, b in combinations(leading, 2):
        if (a.results, b.results) not in paired:
            first, second = _leader(a, prefixes), _leader(b, prefixes)
            difference = Difference.untested(first.score.mean - second.score.mean, pairing.obstacle(a, b))
            unpaired.append(as_pair([a, b], first, second, difference))
    families = []
    for group in sorted(groups.values(), key=lambda group: any(scored.leaky for scored in group)):
        leaders = [_leader(scored, prefixes) for scored in group if scored.leaderboard.ranking]
        best = min(leaders, key=lambda one: scale.rank(one.score.mean)).name if leaders else None
        if pairs := compare_paired(group, prefixes, test):
            families.append(Family(pairs, best))
    boards = {name: [scored.leaderboard for scored in own] for name, own in splits.items()}
    return Comparison(runs, scale, boards, families, unpaired, _rank(leading, pairing))


def _leading_first(run: EvaluatedRun, metric: Metric) -> list[ScoredSplit]:
    by_name = {scored.split: scored for scored in scored_splits(run, metric, run.evaluation.findings)}
    return [by_name[verdict.split] for verdict in run.evaluation.verdicts]


def _leader(scored: ScoredSplit, prefixes: Mapping[Results, str]) -> Entrant:
    """The best of the users' models; a baseline only where there is no other."""
    board = scored.leaderboard
    model = next(iter(board.scores))
    return Entrant(prefixes[scored.results] + model, scored.estimate(model), not board.ranking, scored.leaky)


def _rank(leading: Sequence[ScoredSplit], pairing: Pairing) -> Ranking | None:
    """Rank the models that every dataset has. Each dataset counts once, with a clean split where it has one."""
    by_dataset: dict[Results, list[ScoredSplit]] = {}
    for scored in sorted(leading, key=lambda scored: scored.leaky):
        chosen = by_dataset.setdefault(pairing.dataset_of[scored.results], [])
        if not chosen or pairing.key(chosen[0]) == pairing.key(scored):
            chosen.append(scored)
    scores = pd.DataFrame(
        {one.model: own.sign * one.value for own in reversed(chosen) for one in own.leaderboard.ranking}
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
