"""What a report shows of a run that may hold dozens of models and splits."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from stressbench.evaluation.summary import is_baseline
from stressbench.evaluation.verdicts import leading_first
from stressbench.report.comparison_tables import LEAKY_NOTE, marked
from stressbench.runs.run import Run


@dataclass(frozen=True, eq=False)
class Focus:
    run: Run

    @property
    def metric(self) -> str:
        return self.run.manifest.metrics[0]

    @cached_property
    def splits(self) -> list[str]:
        """Those with scores. Leaky ones come last."""
        scored = set(self.run.summary["split"])
        return [split for split in leading_first(self.run.manifest, self.run.leaky_splits) if split in scored]

    @property
    def lead(self) -> str:
        return self.splits[0]

    @property
    def leaky(self) -> list[str]:
        return [split for split in self.splits if split in self.run.leaky_splits]

    def scores(self, split: str) -> pd.DataFrame:
        """The primary metric by model: the user's from best to worst, then the baselines."""
        return self._scores[split]

    def models(self, split: str) -> list[str]:
        """The user's, the best first."""
        scores = self.scores(split)
        return list(scores.index[~scores["baseline"]])

    def varied(self, split: str) -> list[str]:
        """The best of each of the config's models, so that one sweep does not take every figure."""
        best: dict[str, str] = {}
        for model in self.models(split):
            best.setdefault(self.run.manifest.models[model].origin, model)
        return list(best.values())

    def name(self, split: str) -> str:
        return marked(split, split in self.run.leaky_splits)

    def caveat(self, split: str) -> str:
        """The end of a caption."""
        return f" {LEAKY_NOTE}" * (split in self.run.leaky_splits)

    def detail(self, name: str) -> pd.DataFrame | None:
        """The rows of a further table that belong to the leading split."""
        table = self.run.detail(name)
        return None if table is None or not (own := table["split"] == self.lead).any() else table[own]

    @cached_property
    def _scores(self) -> dict[str, pd.DataFrame]:
        rows = self.run.summary[self.run.summary["metric"] == self.metric]
        rows = rows.assign(
            score=rows["mean"].fillna(rows["pooled"]),
            baseline=[is_baseline(self.run, model) for model in rows["model"]],
        ).sort_values(["baseline", "score"], ascending=[True, False], kind="stable")
        return {str(split): own.set_index("model") for split, own in rows.groupby("split")}


def among(shown: int, total: int, what: str) -> str:
    """The end of a caption, where not everything fits."""
    return f" Shown: {shown} of {total:,} {what}." * (shown < total)
