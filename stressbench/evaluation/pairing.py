"""Which splits of which runs tested the same rows, and why the others did not."""

from collections.abc import Sequence
from itertools import combinations

from stressbench.engine.manifest import DatasetRecord
from stressbench.engine.results import Results
from stressbench.evaluation.scoring import ScoredSplit


class Pairing:
    def __init__(self, runs: Sequence[Results]) -> None:
        # One run stands for each dataset. A run with all features joins two that have none in common.
        self.dataset_of = {run: run for run in runs}
        for a, b in combinations(runs, 2):
            if _hold_the_same_rows(a.manifest.dataset, b.manifest.dataset):
                kept, merged = self.dataset_of[a], self.dataset_of[b]
                self.dataset_of = {run: kept if own is merged else own for run, own in self.dataset_of.items()}

    def key(self, scored: ScoredSplit) -> tuple[object, ...]:
        """Equal for splits that can be paired."""
        uses_positive = scored.metric.needs_positive or scored.metric.uses_positive
        positive = scored.results.manifest.dataset.positive if uses_positive else None
        return self.dataset_of[scored.results], _folds(scored), positive

    def obstacle(self, a: ScoredSplit, b: ScoredSplit) -> str:
        """Why two splits have different keys."""
        first, second = a.results.manifest.dataset, b.results.manifest.dataset
        if first.rows_hash != second.rows_hash:
            return "the runs have different rows or labels"
        if self.dataset_of[a.results] is not self.dataset_of[b.results]:
            return "the runs have the same labels, but no table or feature in common to show that the rows are the same"
        if _folds(a) == _folds(b):
            return "the runs have different positive classes"
        if _recipe(a) == _recipe(b) and first.feature_hashes != second.feature_hashes:
            return (
                "other features make other rows equal, which gave the runs different folds "
                "(give each model its own `features` in one run)"
            )
        return "the runs have different folds (another split, seed or `time`)"


def _hold_the_same_rows(a: DatasetRecord, b: DatasetRecord) -> bool:
    """Equal labels are not enough: any two balanced tables that are sorted by label have them."""
    if a.rows_hash != b.rows_hash:
        return False
    if a.source_hash == b.source_hash:
        return True
    if shared := a.feature_hashes.keys() & b.feature_hashes.keys():
        return any(a.feature_hashes[name] == b.feature_hashes[name] for name in shared)
    return a.subjects is not None and a.subjects == b.subjects


def _folds(scored: ScoredSplit) -> str:
    return scored.results.manifest.splits[scored.split].folds_hash


def _recipe(scored: ScoredSplit) -> tuple[object, ...]:
    """All that decides the folds of given rows, but for the features."""
    config, split = scored.results.manifest.config, scored.results.manifest.splits[scored.split]
    clock = [config.dataset.get(key) for key in ("time", "window")]
    return scored.results.manifest.seed, config.splits[split.origin], split.sweep, clock
