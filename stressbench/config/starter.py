"""Write a first config for a user's table."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from stressbench.datasets.dataset import Dataset
from stressbench.datasets.source import datasets
from stressbench.errors import UserError, as_yaml
from stressbench.tables.roles import DATE_OR_TIME, DoubtfulColumnError, UndeclaredClockError, UndeclaredSubjectError

MOST_SUBJECTS_FOR_LOSO = 30
MOST_MAJORITY_FOR_ACCURACY = 0.6
FEWEST_ROWS_FOR_A_SEARCH = 100
_NAMES_TIME = re.compile(r"(?i)time|clock|elapsed|second|minute|start|onset|^t$")


@dataclass
class Draft:
    """The keys of a dataset, with the reason for each that was a guess."""

    keys: dict[str, Any]
    reasons: dict[str, str] = field(default_factory=dict)

    def guess(self, key: str, value: Any, reason: str) -> None:
        self.keys[key], self.reasons[key] = value, reason

    def load(self) -> Dataset:
        """Load the table, answering each doubt about a column in the safest way."""
        while True:
            try:
                return datasets.parse(self.keys).load()
            except UndeclaredSubjectError as doubt:
                self.guess("subject", doubt.column, "looks like a person's id; write null if it is not")
            except DoubtfulColumnError as doubt:
                # A rising column may also be a drifting signal, or the one that the table was sorted by.
                is_time = isinstance(doubt, UndeclaredClockError) or _NAMES_TIME.search(doubt.column)
                if not (is_time and self.try_time(doubt.column)):
                    dropped = [*self.keys.get("drop", []), doubt.column]
                    self.guess("drop", dropped, "these follow row order, and could give the label away")

    def try_time(self, column: str) -> bool:
        if "time" in self.keys:
            return False
        try:
            datasets.parse(self.keys | {"time": column}).load()
        except DoubtfulColumnError:
            pass  # about another column
        except UserError:
            return False
        self.guess("time", column, "looks like a clock: never a feature, and the basis of the time_only baseline")
        return True


def starter_config(table: Path, written_path: str, given: dict[str, str]) -> str:
    """The text of a config. `given` holds the keys that the user named, `target` among them."""
    draft = Draft({"path": table, **given})
    dataset = draft.load()
    dates = [name for name, reason in dataset.left_out.items() if reason == DATE_OR_TIME]
    if dataset.subjects and dates:
        draft.try_time(dates[0])
    lines = [
        "# Run this with `stressbench run FILE`. `stressbench list` shows the other models, splits and metrics.",
        "dataset:",
    ]
    for key, value in (draft.keys | {"path": written_path}).items():
        lines.append(f"  {key}: {as_yaml(value)}" + (f"  # {draft.reasons[key]}" if key in draft.reasons else ""))
    if "subject" not in draft.keys:
        lines.append("  # subject: COLUMN  # needed if a person has several rows, or the scores will be too high")
    if dataset.positive is None and len(dataset.classes) == 2:
        lines.append(f"  # positive: {as_yaml(dataset.classes[1])}  # the class for sensitivity and specificity")
    return "\n".join([*lines, *_models(dataset), *_splits(dataset), *_metrics(dataset), "seed: 0", ""])


def _models(dataset: Dataset) -> list[str]:
    lines = [
        "# selector: {type: anova, k: 3}  # keep the best features, chosen on training rows",
        "models:  # baselines are added for you",
        "  logistic: {type: logistic_regression, max_iter: 1000}",
        "  forest: random_forest",
    ]
    enough_subjects = dataset.subjects is None or len(dataset.subjects.names) > 2
    if len(dataset) >= FEWEST_ROWS_FOR_A_SEARCH and enough_subjects:
        lines += ["  knn:", "    type: knn", "    search: {n_neighbors: [1, 5, 15]}  # chosen inside each training set"]
    return lines


def _splits(dataset: Dataset) -> list[str]:
    if dataset.subjects is None:
        folds = int(np.clip(np.bincount(dataset.labels).min(), 2, 5))
        kept = "blocks of time, with a gap" if dataset.time is not None else "copies of a row stay together"
        return ["splits:", f"  kfold: {{type: kfold, folds: {folds}}}  # {kept}"]
    if len(dataset.subjects.names) <= MOST_SUBJECTS_FOR_LOSO:
        return ["splits:", "  new_people: loso  # test on each person in turn"]
    return ["splits:", "  new_people: {type: kfold, folds: 5}  # each person stays on one side"]


def _metrics(dataset: Dataset) -> list[str]:
    if np.bincount(dataset.labels).max() > MOST_MAJORITY_FOR_ACCURACY * len(dataset):
        return ["metrics: [balanced_accuracy, accuracy, f1, mcc]  # the first ranks the models; classes are uneven"]
    return ["metrics: [accuracy, f1, mcc]  # the first ranks the models"]
