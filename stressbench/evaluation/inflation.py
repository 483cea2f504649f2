"""The strict version of a leaky split, and how much the leak adds to each score."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from stressbench.components.splits import Split, splits
from stressbench.components.splits.folds import Unit, count_units, safe_unit
from stressbench.components.splits.standard import Holdout, KFold, Predefined
from stressbench.engine.plan import Plan
from stressbench.evaluation.sentences import with_interval
from stressbench.evaluation.summary import best_model, is_baseline
from stressbench.runs.run import Run

COLUMNS = ["model", "metric", "split", "strict_split", "leaky_mean", "strict_mean", "ci_low", "ci_high", "inflation"]
MOST_FOLDS = 10
_STRICTLY: dict[Unit, str] = {
    "subject": "on new people",
    "time": "on separate blocks of time",
    "copies": "with copies kept together",
    "row": "on other folds",
}


def with_strict_versions(plan: Plan, leaky: Collection[str]) -> tuple[dict[str, Split], dict[str, str]]:
    """The config's splits with those that it lacks, and the label of each leaky split's strict version."""
    chosen, labels = dict(plan.experiment.splits), {}
    known = {label: variant.component for label, variant in plan.experiment.split_variants.items()}
    for split in plan.splits:
        if split in leaky and (strict := _strict_version(plan, split)):
            label = next((label for label, other in known.items() if other.dump() == strict.dump()), None)
            if label is None:
                label = f"{plan.experiment.split_variants[split].origin}_strict"
                while label in known or label in chosen:
                    label += "_"
                chosen[label] = known[label] = strict
            labels[split] = label
    return chosen, labels


def _strict_version(plan: Plan, split: str) -> Split | None:
    """Cross-validation that trains on about as much, and keeps whole all that the dataset can tell apart.

    A single hold-out would rest on a handful of people, so each takes a turn.
    """
    dataset, leaky = plan.dataset, plan.experiment.split_variants[split].component
    unit = safe_unit(dataset)
    units = count_units(dataset, np.arange(len(dataset)), unit)
    if unit == "row" or units < 2:
        return None
    if leaky.type == "personalised":
        return splits.parse("loso")
    if isinstance(leaky, Predefined):
        return KFold(folds=min(KFold().folds, units))
    if leaky.by != "row":
        return None
    if isinstance(leaky, Holdout):
        return KFold(folds=min(max(round(1 / leaky.test_size), 2), MOST_FOLDS, units))
    changes: dict[str, object] = {"by": "auto"}
    if isinstance(leaky, KFold):
        changes |= {"folds": min(leaky.folds, units), "repeats": 1 if unit == "time" else leaky.repeats}
    return leaky.updated(changes)


def measure_inflation(run: Run) -> pd.DataFrame:
    """Each of the user's models on each leaky split and on its strict version, whose interval is given."""
    metric = run.manifest.metrics[0]
    scores = {(row.model, row.split): row for row in run.summary[run.summary["metric"] == metric].itertuples()}
    rows = []
    for split, strict in (run.manifest.strict_splits or {}).items():
        for model in run.manifest.models:
            if (model, split) in scores and (model, strict) in scores and not is_baseline(run, model):
                leaky, clean = scores[model, split], scores[model, strict]
                figures = [leaky.mean, clean.mean, clean.ci_low, clean.ci_high, leaky.mean - clean.mean]
                rows.append([model, metric, split, strict, *figures])
    return pd.DataFrame(rows, columns=COLUMNS)


def inflation_sentences(run: Run) -> list[str]:
    """One for each leaky split, on the model that leads there."""
    sentences, table = [], run.inflation
    for split in (split for split in run.manifest.splits if split in run.leaky_splits):
        if split not in (run.manifest.strict_splits or {}):
            if split not in (run.manifest.strict_splits or {}).values():
                sentences.append(f"{split}: no stricter split can be made. Name the `subject` column, or the `time`.")
            continue
        for row in table[(table["split"] == split) & (table["model"] == best_model(run, split))].itertuples():
            loosely = "by row" if run.manifest.splits[split].unit == "row" else "as configured"
            caveat = ", which is still leaky" * (row.strict_split in run.leaky_splits)
            sentences.append(
                f"{split}: {row.model} scores {row.metric} {row.leaky_mean:z.3f} {loosely}, "
                f"{with_interval(row.strict_mean, row.ci_low, row.ci_high)} "
                f"{_STRICTLY[run.manifest.splits[row.strict_split].unit]}{caveat}."
            )
    return sentences
