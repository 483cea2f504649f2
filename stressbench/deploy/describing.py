"""Write the card of a refitted model."""

import math
from dataclasses import asdict
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from stressbench.datasets.dataset import Column, Dataset
from stressbench.datasets.source import Source
from stressbench.datasets.sources.table import TableSource
from stressbench.deploy import units
from stressbench.deploy.card import Card, Feature, Finding, Input, Score, Smoothing, Training, Windowing
from stressbench.deploy.windowing import SIGNALS, windowing_of
from stressbench.engine.manifest import Manifest, now
from stressbench.engine.plan import Plan
from stressbench.engine.refit import Refit
from stressbench.evaluation.summary import is_baseline
from stressbench.runs.run import Run
from stressbench.tables.names import plain


def describe_model(run: Run, plan: Plan, label: str, fit: Refit) -> Card:
    dataset, source = plan.dataset, plan.experiment.dataset
    columns = {column.name: column for column in dataset.columns}
    used = list(dict.fromkeys(feature.column for feature in fit.prepared.inputs))
    windowing = windowing_of(source)
    return Card(
        label=label,
        model=fit.model.dump(),
        target=dataset.target,
        classes=list(dataset.classes),
        positive=run.manifest.dataset.positive,
        gives_probabilities=hasattr(fit.classifier, "predict_proba"),
        needs_every_input=fit.model.preprocess.impute == "none" and not _takes_gaps(fit),
        inputs=[_input(columns[name], source, windowing) for name in used],
        features=[
            Feature(**asdict(feature) | {"input": used.index(feature.column), "fill": _or_none(feature.fill)})
            for feature in fit.prepared.inputs
        ],
        smoothing=_smoothing(fit.model.smooth, source, dataset),
        windowing=windowing,
        training=_training(run, dataset),
        scores=_scores(run, label),
        findings=[Finding(**asdict(finding)) for finding in run.findings],
        versions=Manifest.of(plan, now()).versions,
    )


def _scores(run: Run, label: str) -> list[Score]:
    means = run.summary.set_index(["model", "split", "metric"])["mean"].to_dict()
    baselines = [model for model in run.manifest.models if is_baseline(run, model)]
    scores = [
        Score(
            split=row["split"],
            metric=row["metric"],
            **{name: _or_none(row[name]) for name in ("mean", "ci_low", "ci_high")},
            baselines={name: _or_none(means.get((name, row["split"], row["metric"]), math.nan)) for name in baselines},
            leaky=row["leaky"],
            new_people=_tests_new_people(run, row["split"]),
        )
        for row in run.summary[run.summary["model"] == label].to_dict("records")
    ]
    return sorted(scores, key=lambda score: (not score.new_people, score.leaky))


def _tests_new_people(run: Run, split: str) -> bool:
    shares_people = any(found.code == "subject-overlap" and found.split == split for found in run.findings)
    return run.manifest.splits[split].unit == "subject" and not shares_people and split not in run.leaky_splits


def _takes_gaps(fit: Refit) -> bool:
    try:
        fit.classifier.predict(np.full((1, len(fit.prepared.inputs)), np.nan))
    except ValueError:
        return False
    return True


def _input(column: Column, source: Source, windowing: Windowing | None) -> Input:
    name = column.choice_of or column.name
    low, median, high = np.nanpercentile(column.values, [0, 50, 100], method="lower")
    unit_of = units.signal_unit if windowing and windowing.recipe == SIGNALS else units.swell_unit
    return Input(
        name=column.name,
        column=name,
        unit=unit_of(name) if windowing else None,
        low=low,
        median=median,
        high=high,
        missing=_missing_values(name, source),
        categories=None if column.categories is None else list(column.categories),
        ranks=None if column.ranks is None else dict(column.ranks),
        choice=column.name.removeprefix(f"{name}=") if column.choice_of else None,
        questionnaire=column.questionnaire,
    )


def _missing_values(column: str, source: Source) -> list[str]:
    found: list[str] = []
    for part in source.walk():
        settings = part.missing_values if isinstance(part, Source) else {}
        matches = [key for key in settings if plain(column) == plain(key) or fnmatchcase(plain(column), plain(key))]
        # As in training, the last pattern that matches a column counts.
        found += map(plain, settings[matches[-1]] if matches else [])
    return list(dict.fromkeys(found))


def _smoothing(seconds: float, source: Source, dataset: Dataset) -> Smoothing | None:
    if not seconds:
        return None
    time, subject = (source.time, source.subject) if isinstance(source, TableSource) else ("time", "subject")
    series = [subject] * bool(dataset.subjects) + ["visit"] * bool(dataset.visits)
    return Smoothing(seconds=seconds, time=time, series=series)


def _training(run: Run, dataset: Dataset) -> Training:
    about = dataset.about
    return Training(
        run=run.name,
        dataset=about.name,
        simulated=about.simulated,
        citation=about.citation,
        terms=about.terms,
        data_hash=dataset.fingerprint,
        rows=len(dataset),
        subjects=len(dataset.subjects.names) if dataset.subjects else None,
        window=dataset.window,
        seed=run.manifest.seed,
    )


def _or_none(value: Any) -> Any:
    return None if math.isnan(value) else value
