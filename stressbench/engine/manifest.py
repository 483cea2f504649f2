"""`run.json`: what a run was made from, and how it ended."""

import os
import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from stressbench import __version__
from stressbench.cache import code_digest, digest
from stressbench.components.splits.folds import Unit
from stressbench.datasets.dataset import About
from stressbench.engine.plan import Plan
from stressbench.settings import Cell

FORMAT = 1
LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class DatasetRecord(Record):
    about: About
    data_hash: str
    rows_hash: str  # of the labels and subjects, in their order
    source_hash: str  # of the table that the features were chosen from
    feature_hashes: dict[str, str]
    n_rows: int
    target: str
    classes: list[Cell]
    class_counts: list[int]
    positive: Cell | None
    subjects: list[Cell] | None
    features: list[str]
    text_features: list[str]
    left_out: dict[str, str]
    notes: list[str]

    @classmethod
    def of(cls, plan: Plan) -> Self:
        dataset = plan.dataset
        return cls(
            about=dataset.about,
            data_hash=dataset.fingerprint,
            rows_hash=dataset.rows_fingerprint,
            source_hash=dataset.source_hash,
            feature_hashes=dataset.feature_hashes,
            n_rows=len(dataset),
            target=dataset.target,
            classes=list(dataset.classes),
            class_counts=np.bincount(dataset.labels.codes).tolist(),
            positive=None if dataset.positive is None else dataset.classes[dataset.positive],
            subjects=list(dataset.subjects.names) if dataset.subjects else None,
            features=[column.name for column in dataset.columns],
            text_features=[column.name for column in dataset.columns if column.categories],
            left_out=dict(dataset.left_out),
            notes=list(dataset.notes),
        )


class VariantRecord(Record):
    type: str
    origin: str  # its label in the config
    sweep: dict[str, Any]


class SplitRecord(VariantRecord):
    unit: Unit
    folds_hash: str


class Manifest(Record):
    format: int = FORMAT
    name: str
    status: Literal["running", "finished"] = "running"
    inputs_hash: str  # of the config, the data, the code and the installed versions
    seed: int
    dataset: DatasetRecord
    models: dict[str, VariantRecord]
    splits: dict[str, SplitRecord]
    metrics: list[str]
    strict_splits: dict[str, str] | None = None  # in an audit: each leaky split's strict version
    versions: dict[str, str]
    machine: dict[str, str | int | None]
    started: datetime
    finished: datetime | None = None
    problems: list[str] = []  # failed models and checks
    warnings: list[str] = []

    @classmethod
    def of(cls, plan: Plan, started: datetime, strict_splits: dict[str, str] | None = None) -> Self:
        experiment = plan.experiment
        swept = experiment.model_variants
        return cls(
            name=experiment.name,
            inputs_hash=digest(experiment.dump(), plan.dataset.fingerprint, code_digest("."), strict_splits),
            seed=experiment.seed,
            dataset=DatasetRecord.of(plan),
            models={
                label: VariantRecord(
                    type=model.type,
                    origin=swept[label].origin if label in swept else label,
                    sweep=swept[label].point if label in swept else {},
                )
                for label, model in plan.models.items()
            },
            splits={
                label: SplitRecord(
                    type=variant.component.type,
                    origin=variant.origin,
                    sweep=variant.point,
                    unit=plan.splits[label][0].unit,
                    folds_hash=digest([fold.fingerprint for fold in plan.splits[label]]),
                )
                for label, variant in experiment.split_variants.items()
            },
            metrics=[metric.type for metric in experiment.metrics],
            strict_splits=strict_splits,
            versions={"stressbench": __version__, "python": platform.python_version()}
            | {name: version(name) for name in LIBRARIES},
            machine={"system": platform.system(), "processor": platform.machine(), "cores": os.cpu_count()},
            started=started,
        )


def now() -> datetime:
    return datetime.now(UTC)
