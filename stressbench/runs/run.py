"""Read a run folder."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import yaml

from stressbench.arrays import Labels, Mask, Matrix, Rows, Vector
from stressbench.components.metrics import Answers
from stressbench.engine.manifest import FORMAT, Manifest
from stressbench.errors import UserError
from stressbench.runs.findings import Finding, leaky_splits
from stressbench.tables.writing import unguard

MANIFEST = "run.json"
CONFIG = "config.yaml"
PREDICTIONS = "predictions.parquet"
AUDIT = "audit.json"
DETAILS = "details"
TABLES = "tables"
EXPLANATIONS, WEIGHTS, IMPORTANCE = "explanations", "explanation_weights", "importance"

# A label such as `1` or `NA` stays text.
_LABEL_COLUMNS = ("model", "split", "strict_split", "model_a", "model_b", "dataset", "sentence")


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One model's predictions on one split, as codes. Every array has an entry for each prediction."""

    repeat: Labels
    fold: Labels
    row: Rows
    subject: Labels | None
    answers: Answers
    time: Vector | None = None
    visit: Labels | None = None
    has_probabilities: bool = False  # as against margins, or no scores

    def take(self, chosen: Rows | Mask | slice) -> Self:
        answers = self.answers
        scores = None if answers.scores is None else answers.scores[chosen]
        return type(self)(
            self.repeat[chosen],
            self.fold[chosen],
            self.row[chosen],
            None if self.subject is None else self.subject[chosen],
            replace(answers, true=answers.true[chosen], predicted=answers.predicted[chosen], scores=scores),
            None if self.time is None else self.time[chosen],
            None if self.visit is None else self.visit[chosen],
            self.has_probabilities,
        )


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise UserError(f"{folder} is not a run: it has no {MANIFEST}. Name a folder that `stressbench run` wrote.")
    try:
        content = json.loads(path.read_bytes())
        if content["format"] <= FORMAT:
            return Manifest.model_validate(content)
    except (ValueError, LookupError, TypeError):
        raise UserError(f"{path} is damaged, or not stressbench's. Choose another folder.") from None
    raise UserError(f"{folder} has format {content['format']}, and this version reads {FORMAT}. Upgrade stressbench.")


class Run:
    """The results in a run folder. Each table is read when it is first used."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.manifest = read_manifest(folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def problems(self) -> list[str]:
        """Models that failed and checks that did not hold. With any, the command's exit status is 1."""
        return self.manifest.problems

    @property
    def has_scores(self) -> bool:
        """False where every model failed, the baselines too."""
        return (self.folder / "summary.csv").is_file()

    @property
    def config_path(self) -> Path:
        return self.folder / CONFIG

    @cached_property
    def config(self) -> dict[str, Any]:
        return yaml.safe_load(self.config_path.read_bytes())

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self._read_csv("summary")

    @cached_property
    def folds(self) -> pd.DataFrame:
        return self._read_csv("folds")

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        return self._read_csv("comparisons")

    @cached_property
    def folds_of(self) -> dict[tuple[str, str], pd.DataFrame]:
        """The rows of `folds`, by model and split."""
        return dict(list(self.folds.groupby(["model", "split"], sort=False)))

    @cached_property
    def chance(self) -> pd.DataFrame | None:
        """The permutation test, where the config asked for one."""
        return self._read_csv("chance") if (self.folder / "chance.csv").is_file() else None

    @cached_property
    def inflation(self) -> pd.DataFrame:
        """In an audit, each score on a leaky split beside that on its strict version. Empty in other runs."""
        return pd.DataFrame() if self.manifest.strict_splits is None else self._read_csv("inflation")

    @cached_property
    def findings(self) -> list[Finding]:
        """What the audit found, the gravest first."""
        return [Finding(**finding) for finding in json.loads(self._existing(AUDIT).read_bytes())]

    @cached_property
    def leaky_splits(self) -> set[str]:
        return leaky_splits(self.findings)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return pd.read_parquet(self._existing(PREDICTIONS))

    @property
    def explanations(self) -> pd.DataFrame | None:
        """A row for each explained prediction, with its quality and any `doubts`."""
        return self.detail(EXPLANATIONS)

    @property
    def explanation_weights(self) -> pd.DataFrame | None:
        """LIME's weight for each explained row and feature, the largest first."""
        return self.detail(WEIGHTS)

    @property
    def importance(self) -> pd.DataFrame | None:
        """Each feature's mean LIME weight and permutation importance."""
        return self.detail(IMPORTANCE)

    def detail(self, name: str) -> pd.DataFrame | None:
        """A further table, such as `rankings` or `searches`, where the run has it."""
        path = self.folder / DETAILS / f"{name}.parquet"
        return pd.read_parquet(path) if path.is_file() else None

    @cached_property
    def held_out(self) -> dict[tuple[str, str], HeldOut]:
        """The predictions by model and split, in the form that metrics take."""
        data = self.manifest.dataset
        words = ["model", "split", "subject", "true", "predicted"]
        table = pd.read_parquet(self._existing(PREDICTIONS), read_dictionary=words)
        positive = None if data.positive is None else data.classes.index(data.positive)
        true, predicted = (_codes(table[name], data.classes) for name in ("true", "predicted"))
        subjects = None if data.subjects is None else _codes(table["subject"], data.subjects)
        visits = pd.factorize(table["visit"])[0] if "visit" in table else None
        # Each model's rows on a split lie together, in the order of folds.csv.
        sizes = self.folds.groupby(["model", "split"], sort=False)["n_test"].sum()
        found = {}
        for (key, size), end in zip(sizes.items(), sizes.cumsum(), strict=True):
            part = slice(end - size, end)
            rows = table.iloc[part]
            found[key] = HeldOut(
                rows["repeat"].to_numpy(),
                rows["fold"].to_numpy(),
                rows["row"].to_numpy(),
                None if subjects is None else subjects[part],
                Answers(true[part], predicted[part], self._scores(rows), len(data.classes), positive),
                rows["time"].to_numpy() if "time" in rows else None,
                None if visits is None else visits[part],
                self._has(rows, "p"),
            )
        return found

    def _scores(self, rows: pd.DataFrame) -> Matrix | None:
        for prefix in ("p", "margin"):
            if self._has(rows, prefix):
                return rows[[f"{prefix}_{name}" for name in self.manifest.dataset.classes]].to_numpy()
        return None

    def _has(self, rows: pd.DataFrame, prefix: str) -> bool:
        first = f"{prefix}_{self.manifest.dataset.classes[0]}"
        return first in rows and not np.isnan(rows[first].iloc[0])

    def _read_csv(self, name: str) -> pd.DataFrame:
        converters = dict.fromkeys(_LABEL_COLUMNS, unguard)
        return pd.read_csv(self._existing(f"{name}.csv"), converters=converters, keep_default_na=False, na_values=[""])

    def _existing(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            if self.problems and not self.has_scores:
                raise UserError(f"{self.folder} has no scores, since every model failed. {self.problems[0]}")
            raise UserError(f"{self.folder} has no {name}. Run its {CONFIG} again.")
        return self.folder / name


def _codes(column: pd.Series, names: list[Any]) -> Labels:
    return pd.Categorical(column, categories=names).codes.astype(np.intp)
