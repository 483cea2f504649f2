"""The tables of a run."""

import json
import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from stressbench.components.metrics import class_scores
from stressbench.components.splits.folds import Unit
from stressbench.config.experiment import Figure
from stressbench.evaluation.expectations import measured
from stressbench.evaluation.summary import is_baseline
from stressbench.report.comparison_tables import LEAKY_NOTE, comparison_table, interval, marked, p_cell
from stressbench.report.table import UNDEFINED, Table, number
from stressbench.runs.run import Run

MOST_FEATURES_SHOWN = 6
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
        "chance": chance_table(run),
        "inflation": inflation_table(run),
        "audit": audit_table(run),
        "quality": quality_table(run),
    }
    return {name: table for name, table in tables.items() if table.rows}


def title(run: Run, subject: str) -> str:
    about = run.manifest.dataset.about
    return f"{subject}: {about.name}{' – SIMULATED DATA' if about.simulated else ''}"


def quality_table(run: Run) -> Table:
    quality = run.detail("quality")
    quality = pd.DataFrame() if quality is None else quality
    header = [name.replace("_pct", " %").replace("_", " ") for name in quality]
    rows = quality.astype("str").fillna(UNDEFINED).to_numpy().tolist()
    note = "Counts are of windows inside a phase. A window with too little of a signal has missing values for it."
    return Table(title(run, "Signal quality"), header, rows, 1 + ("visit" in quality), [note])


def split_names(run: Run) -> dict[str, str]:
    """Each split's label, marked where it is leaky."""
    return {split: marked(split, split in run.leaky_splits) for split in run.manifest.splits}


def _leaky_notes(run: Run) -> list[str]:
    return [LEAKY_NOTE] if run.summary["leaky"].any() else []


def _by_split_and_model(table: pd.DataFrame) -> list[tuple[tuple[str, str], pd.DataFrame]]:
    return list(table.groupby(["split", "model"], sort=False))


def scores_table(run: Run, most_models: int | None = None) -> Table:
    """With `most_models`, only so many of the best on each split, and the baselines."""
    metrics, names = run.manifest.metrics, split_names(run)
    shows_max = any(figure["statistic"] == "max" for figure in run.config["published"])
    rows = []
    shown = run.summary if most_models is None else _leading(run, most_models)
    for (split, model), scores in _by_split_and_model(shown):
        primary, *others = scores.itertuples()
        cells = [
            number(primary.mean),
            interval(primary.ci_low, primary.ci_high),
            number(primary.pooled),
            *[number(primary.max)] * shows_max,
            *(number(other.mean) for other in others),
        ]
        rows.append([names[split], model, *cells])
    notes = [
        " ".join(["Means over folds.", *(_describe_split(run, split) for split in run.summary["split"].unique())]),
        *_undefined_notes(run),
        *_leaky_notes(run),
    ]
    if len(shown) < len(run.summary):
        notes.append(f"The best {most_models} models of each split. summary.csv has all.")
    if run.summary["leaky"].all():
        notes.append("No split is clean, so this run gives no estimate for new people.")
    header = ["split", "model", metrics[0], "95% CI", "pooled", *["best fold"] * shows_max, *metrics[1:]]
    return Table(title(run, "Scores"), header, rows, 2, notes)


def _leading(run: Run, count: int) -> pd.DataFrame:
    summary = run.summary
    is_own = ~summary["model"].map(lambda model: is_baseline(run, model))
    primary = summary["mean"].where(is_own & (summary["metric"] == run.manifest.metrics[0]))
    rank = primary.groupby(summary["split"]).rank(method="first", ascending=False, na_option="bottom")
    return summary[~is_own | (rank.groupby([summary["split"], summary["model"]]).transform("min") <= count)]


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
    """Models that chose alike share a row."""
    rows, names = [], split_names(run)
    for split, name in names.items():
        own = {model: folds for (model, other), folds in run.folds_of.items() if other == split}
        for describe in (_selected_features, _search_result):
            choosers = defaultdict(list)
            for model, folds in own.items():
                if choice := describe(folds):
                    choosers[choice].append(model)
            rows += [[name, _several(run, models), choice] for choice, models in choosers.items()]
    is_counted = any(re.search(r"\(\d+/\d+\)", row[2]) for row in rows)
    notes = ["In brackets: the folds that made this choice, where not all did."] * is_counted
    return Table(title(run, "Choices"), ["split", "models", "selected features, or search result"], rows, 3, notes)


def _selected_features(folds: pd.DataFrame) -> str:
    counts = Counter(name for chosen in folds["features"].dropna() for name in json.loads(chosen))
    shown = [_counted(name, count, len(folds)) for name, count in counts.most_common(MOST_FEATURES_SHOWN)]
    return ", ".join(shown) + f" and {len(counts) - len(shown):,} more" * (len(counts) > len(shown))


def _search_result(folds: pd.DataFrame) -> str:
    chosen, count = Counter(folds["parameters"]).most_common(1)[0]
    settings = ", ".join(f"{key}={value}" for key, value in json.loads(chosen).items())
    return settings and _counted(settings, count, len(folds))


def _counted(choice: str, count: int, total: int) -> str:
    return choice if count == total else f"{choice} ({count}/{total})"


def _several(run: Run, models: list[str]) -> str:
    own = [model for model in run.manifest.models if not is_baseline(run, model)]
    if len(models) > 2:
        return "all" if models == own else f"{models[0]} and {len(models) - 1} more"
    return ", ".join(models)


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


def chance_table(run: Run) -> Table:
    names = split_names(run)
    tests = [] if run.chance is None else list(run.chance.itertuples())
    rows = [[names[t.split], t.model, *map(number, (t.pooled, t.chance, t.chance_high)), p_cell(t.p)] for t in tests]
    notes = [
        f"Pooled {run.manifest.metrics[0]}, beside its mean and 95th percentile over {run.config['permutations']:,} "
        "runs on permuted labels. p is not adjusted for the number of models.",
        *_leaky_notes(run),
    ]
    return Table(title(run, "Against chance"), ["split", "model", "score", "chance", "95th", "p"], rows, 2, notes)


def inflation_table(run: Run) -> Table:
    names = split_names(run)
    rows = [
        [
            *(names[row.split], row.model, number(row.leaky_mean), number(row.strict_mean)),
            *(interval(row.ci_low, row.ci_high), number(row.inflation)),
        ]
        for row in run.inflation.itertuples()
    ]
    versions = [
        f"The strict version of {split} is {_describe_split(run, strict)}"
        for split, strict in (run.manifest.strict_splits or {}).items()
        if strict in run.summary["split"].array
    ]
    notes = [" ".join([f"Mean {run.manifest.metrics[0]}.", *versions]), LEAKY_NOTE]
    header = ["split", "model", "leaky", "strict", "95% CI", "inflation"]
    return Table(title(run, "Inflation"), header, rows, 2, notes)


def audit_table(run: Run) -> Table:
    rows = [[found.severity, found.code, found.split or "all", found.message] for found in run.findings]
    return Table(title(run, "Audit"), ["severity", "code", "split", "finding"], rows, 4)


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
