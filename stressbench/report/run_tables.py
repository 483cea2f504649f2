"""The tables of a run."""

import json
from collections import Counter

import numpy as np
import pandas as pd

from stressbench.analysis.expectations import measured
from stressbench.components.metrics import class_scores
from stressbench.components.splits.folds import Unit
from stressbench.config.experiment import Figure
from stressbench.report.comparison_tables import comparison_table
from stressbench.report.table import UNDEFINED, Table, number
from stressbench.runs.run import Run

LEAKY_MARK = "†"
LEAKY_NOTE = f"{LEAKY_MARK} Leaky: the same people, windows or rows are on both sides. This is no score for new people."
UNIT_PHRASES: dict[Unit, str] = {
    "subject": "by subject",
    "time": "by blocks of time",
    "copies": "by row, with copies kept together",
    "row": "by row",
}


def run_tables(run: Run) -> dict[str, Table]:
    tables = {
        "scores": scores_table(run),
        "choices": choices_table(run),
        "training": training_table(run),
        "published": published_table(run),
        "timing": timing_table(run),
        "per_class": per_class_table(run),
        "comparisons": comparison_table(run.comparisons, title(run, "Differences between models")),
    }
    return {name: table for name, table in tables.items() if table.rows}


def title(run: Run, subject: str) -> str:
    about = run.manifest.dataset.about
    return f"{subject}: {about.name}{' – SIMULATED DATA' if about.simulated else ''}"


def split_names(run: Run) -> dict[str, str]:
    """Each split's label, marked where it is leaky."""
    leaky = run.summary.groupby("split", sort=False)["leaky"].any()
    return {split: f"{split} {LEAKY_MARK}" if is_leaky else split for split, is_leaky in leaky.items()}


def _leaky_notes(run: Run) -> list[str]:
    return [LEAKY_NOTE] if run.summary["leaky"].any() else []


def _by_split_and_model(table: pd.DataFrame) -> list[tuple[tuple[str, str], pd.DataFrame]]:
    return list(table.groupby(["split", "model"], sort=False))


def scores_table(run: Run) -> Table:
    metrics, names = run.manifest.metrics, split_names(run)
    rows = []
    for (split, model), scores in _by_split_and_model(run.summary):
        primary, *others = scores.itertuples()
        spread = f" ± {number(primary.std)}" if primary.n_folds > 1 else ""
        cells = [
            number(primary.mean) + spread,
            number(primary.pooled),
            *(number(other.mean) for other in others),
        ]
        rows.append([names[split], model, *cells])
    notes = [
        f"Means over folds; {metrics[0]} with its standard deviation, and pooled over all test rows.",
        " ".join(_describe_split(run, split) for split in names),
        *_undefined_notes(run),
        *_leaky_notes(run),
    ]
    if run.summary["leaky"].all():
        notes.append("No split is clean, so this run gives no estimate for new people.")
    return Table(title(run, "Scores"), ["split", "model", metrics[0], "pooled", *metrics[1:]], rows, 2, notes)


def _describe_split(run: Run, split: str) -> str:
    count = int(run.folds[run.folds["split"] == split].groupby("model").size().max())
    return f"{split}: {count} fold{'s' * (count > 1)} {UNIT_PHRASES[run.manifest.splits[split].unit]}."


def _undefined_notes(run: Run) -> list[str]:
    undefined = run.summary[run.summary["n_undefined"] > 0].drop_duplicates(["split", "metric"])
    return [
        f"{row.metric} is undefined on {row.n_undefined} of {row.n_undefined + row.n_folds} folds of {row.split}, "
        "which lack a class; its mean leaves them out."
        for row in undefined.itertuples()
    ]


def choices_table(run: Run) -> Table:
    rows, names = [], split_names(run)
    for (split, model), folds in _by_split_and_model(run.folds):
        settings = [", ".join(f"{k}={v}" for k, v in json.loads(chosen).items()) for chosen in folds["parameters"]]
        features = [json.loads(chosen) for chosen in folds["features"].dropna()]
        if any(settings) or features:
            counts = Counter(name for chosen in features for name in chosen)
            selected = ", ".join(_counted(name, count, len(folds)) for name, count in counts.most_common())
            searched = _counted(*Counter(settings).most_common(1)[0], len(folds))
            rows.append([names[split], model, selected or UNDEFINED, searched or UNDEFINED])
    notes = ["In brackets: the folds that made this choice, where not all did."] if "/" in str(rows) else []
    header = ["split", "model", "selected features", "most frequent search result"]
    return Table(title(run, "Choices"), header, rows, 4, notes)


def _counted(choice: str, count: int, total: int) -> str:
    return choice if count == total else f"{choice} ({count}/{total})"


def training_table(run: Run) -> Table:
    metric, names = run.manifest.metrics[0], split_names(run)
    columns = [f"train_{metric}", "validation_score", metric]
    rows = [
        [names[split], model, *map(number, folds[columns].mean())]
        for (split, model), folds in _by_split_and_model(run.folds)
        if columns[0] in folds
    ]
    tuned_on = run.config["tuning"]["metric"]
    notes = [
        f"Mean {metric}. Validation is the winning candidate's {tuned_on} on the inner folds.",
        *_leaky_notes(run),
    ]
    return Table(
        title(run, "Training against test"),
        ["split", "model", "training", "validation", "test"],
        rows,
        2,
        notes,
    )


def published_table(run: Run) -> Table:
    names = split_names(run)
    figures = [Figure(**written) for written in run.config["published"]]
    rows = [
        [names.get(f.split, f.split), f.model, f.metric, number(f.value), number(measured(run.summary, f))]
        for f in figures
    ]
    header = ["split", "model", "metric", "published", "ours"]
    return Table(title(run, "Published figures"), header, rows, 3, _leaky_notes(run))


def timing_table(run: Run) -> Table:
    rows = []
    for (split, model), folds in _by_split_and_model(run.folds):
        seconds = folds[["search_s", "fit_s", "predict_s", "shared_s"]].mean()
        rows.append([split, model, *map(number, seconds), f"{folds['cached'].sum()}/{len(folds)}"])
    notes = [
        "Mean seconds per fold, preprocessing and selection included. Work that served several models is "
        "charged in full to each, and 'shared' says how much that is. Cached folds show the time first measured."
    ]
    header = ["split", "model", "search", "fit", "predict", "shared", "cached"]
    return Table(title(run, "Timing"), header, rows, 2, notes)


def per_class_table(run: Run) -> Table:
    quantities, names = ["precision", "recall", "f1"], split_names(run)
    rows = []
    for (model, split), held_out in run.held_out.items():
        counts = held_out.answers.counts
        scores = np.transpose([class_scores(counts, quantity) for quantity in quantities])
        for name, own, support in zip(run.manifest.dataset.classes, scores, counts.sum(axis=1), strict=True):
            rows.append([names[split], model, str(name), *map(number, own), f"{support:,.0f}"])
    notes = ["Pooled over all test rows.", *_leaky_notes(run)]
    return Table(title(run, "Scores by class"), ["split", "model", "class", *quantities, "rows"], rows, 3, notes)
