"""What a run found, in a few sentences for each split."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from stressbench.engine.manifest import Manifest
from stressbench.evaluation.sentences import LEAKY_CAVEAT, with_interval
from stressbench.evaluation.summary import best_model, is_baseline
from stressbench.runs.run import Run


@dataclass(frozen=True)
class Verdict:
    split: str
    leaky: bool
    best: str
    headline: str
    comparisons: list[str]  # the best model against the runner-up, then against each baseline


def leading_first(manifest: Manifest, leaky: Collection[str]) -> list[str]:
    """Clean splits before leaky ones, and among them those that test on new people."""
    return sorted(manifest.splits, key=lambda split: (split in leaky, manifest.splits[split].unit != "subject"))


def verdicts(run: Run) -> list[Verdict]:
    """One for each split on which a model of the user's ran. Clean splits come first."""
    splits = leading_first(run.manifest, run.leaky_splits)
    return [_verdict(run, split, best) for split in splits if (best := best_model(run, split))]


def _verdict(run: Run, split: str, best: str) -> Verdict:
    metric, leaky = run.manifest.metrics[0], split in run.leaky_splits
    scores = run.summary[(run.summary["split"] == split) & (run.summary["metric"] == metric)].set_index("model")
    values = scores["mean"].fillna(scores["pooled"])
    ranked = [model for model in values.sort_values(ascending=False, kind="stable").index if model != best]
    rivals = [model for model in ranked if not is_baseline(run, model)]
    pairs = run.comparisons[run.comparisons["split"] == split]
    sentences = {frozenset((row.model_a, row.model_b)): row.sentence for row in pairs.itertuples()}
    others = [*rivals[:1], *(model for model in ranked if is_baseline(run, model))]

    own = scores.loc[best]
    score = f"{'pooled ' * pd.isna(own['mean'])}{metric} {with_interval(values[best], own['ci_low'], own['ci_high'])}"
    on_new_people = run.manifest.splits[split].unit == "subject"
    scope = f" {LEAKY_CAVEAT}" if leaky else " on new people" * on_new_people
    who = f"{best}, the best of {len(rivals) + 1} models," if rivals else best
    found = [sentences[pair] for other in others if (pair := frozenset((best, other))) in sentences]
    return Verdict(split, leaky, best, f"{who} scored {score}{scope}.", found)
