"""The strict version of a leaky split, and how much the leak adds to each score."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from stressbench.components.splits import Split, splits
from stressbench.components.splits.folds import Unit, count_units, safe_unit
from stressbench.engine.manifest import Manifest
from stressbench.engine.plan import Plan
from stressbench.evaluation.evaluated_run import EvaluatedRun
from stressbench.evaluation.records import Inflation, Verdict
from stressbench.evaluation.sentences import with_interval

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
    """A split that keeps whole all that the dataset can tell apart."""
    unit = safe_unit(plan.dataset)
    count = count_units(plan.dataset, np.arange(len(plan.dataset)), unit)
    if unit == "row" or count < 2:
        return None
    written = plan.experiment.split_variants[split].component.strict_version(unit, count)
    return splits.parse(written) if written else None


def measure_inflation(manifest: Manifest, verdicts: Sequence[Verdict], sign: int) -> Iterator[Inflation]:
    """Each of the user's models on each leaky split and on its strict version."""
    by_split = {verdict.split: verdict for verdict in verdicts}
    for split, strict in (manifest.strict_splits or {}).items():
        for leaky in by_split[split].ranking if {split, strict} <= by_split.keys() else ():
            if clean := by_split[strict].scores.get(leaky.model):
                figures = leaky.value, clean.value, clean.ci_low, clean.ci_high, sign * (leaky.value - clean.value)
                yield Inflation(leaky.model, leaky.metric, split, strict, *figures)


def inflation_sentences(run: EvaluatedRun) -> list[str]:
    """One for each leaky split, on the model that leads there."""
    sentences = []
    for split in (split for split in run.manifest.splits if split in run.leaky_splits):
        if split not in (run.manifest.strict_splits or {}):
            if split not in (run.manifest.strict_splits or {}).values():
                sentences.append(f"{split}: no stricter split can be made. Name the `subject` column, or the `time`.")
            continue
        for row in [row for row in run.evaluation.inflation if row.split == split][:1]:
            loosely = "by row" if run.manifest.splits[split].unit == "row" else "as configured"
            caveat = ", which is still leaky" if row.strict_split in run.leaky_splits else ""
            sentences.append(
                f"{split}: {row.model} scores {row.metric} {row.leaky_mean:z.3f} {loosely}, "
                f"{with_interval(row.strict_mean, row.ci_low, row.ci_high)} "
                f"{_STRICTLY[run.manifest.splits[row.strict_split].unit]}{caveat}."
            )
    return sentences
