"""The model card: all that an export holds beside its classifier, as plain data.

This is a file format. Every later release reads it, so a key may be added with a default, and none may change
its meaning. Raise `FORMAT` for an addition that an earlier release must not ignore.
"""

import json
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, model_validator

from stressbench.errors import UserError
from stressbench.settings import Cell

FORMAT = 1
KIND = "stressbench model"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Input(Record):
    """One number that the model takes, and how a table's cell becomes it."""

    name: str
    column: str
    unit: str | None = None
    low: float
    median: float
    high: float
    missing: list[str] = []  # spellings that mean no value
    # At most one of these four is set. With none, the cell is a number.
    categories: list[str] | None = None  # the number is a position here, or -1
    ranks: dict[str, int] | None = None
    choice: str | None = None  # 1 where the cell lists it, else 0
    questionnaire: str | None = None  # the rank among its own worded answers

    @property
    def is_number(self) -> bool:
        return (self.categories, self.ranks, self.choice, self.questionnaire) == (None,) * 4


class Feature(Record):
    """One column of the classifier: fill a gap, match a category, subtract the centre, divide by the scale."""

    name: str
    input: int
    fill: float | None
    category: int | None = None
    centre: float
    scale: float


class Smoothing(Record):
    seconds: float
    time: str  # the column
    series: list[str]  # the columns that tell people and visits apart


class Windowing(Record):
    """How a raw recording becomes rows."""

    recipe: str  # `signals`, or `swell` for the features of that table
    settings: dict[str, Any]  # by their keys in a config


class Score(Record):
    split: str
    metric: str
    mean: float | None
    ci_low: float | None
    ci_high: float | None
    baselines: dict[str, float | None]
    leaky: bool
    new_people: bool


class Finding(Record):
    code: str
    severity: str
    split: str | None
    message: str


class Training(Record):
    run: str
    dataset: str
    simulated: bool
    citation: str
    terms: str
    data_hash: str
    rows: int
    subjects: int | None
    window: float | None
    seed: int


class Check(Record):
    """The export beside the original, on training rows."""

    rows: int
    agreeing: int
    probability_difference: float | None  # the largest

    @property
    def agreement(self) -> float:
        return self.agreeing / self.rows


class Card(Record):
    kind: str = KIND
    format: int = FORMAT
    stored_as: str = ""
    label: str
    model: dict[str, Any]  # as a config writes it, with the search's winning settings
    target: str
    classes: list[Cell]
    positive: Cell | None
    gives_probabilities: bool
    needs_every_input: bool  # nothing fills a gap, and the classifier cannot take one
    inputs: list[Input]
    features: list[Feature]
    smoothing: Smoothing | None
    windowing: Windowing | None
    training: Training
    scores: list[Score]  # those on new people first, then other clean ones; the primary metric leads each split
    findings: list[Finding]
    versions: dict[str, str]
    check: Check | None = None  # None where the export could not be run
    probe_labels: list[int] = []  # what it said about the rows of `pipeline.probes`

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        if not self.features or not all(0 <= feature.input < len(self.inputs) for feature in self.features):
            raise ValueError("a feature names no input")
        return self

    @property
    def headline(self) -> Score:
        return self.scores[0]

    def to_json(self) -> str:
        return self.model_dump_json(indent=1) + "\n"


def is_card(text: str | bytes) -> bool:
    try:
        return bool(json.loads(text)["kind"] == KIND)
    except (ValueError, LookupError, TypeError):
        return False


def read_card(text: str | bytes, path: Path) -> Card:
    try:
        content = json.loads(text)
        if content["format"] <= FORMAT:
            return Card.model_validate(content)
    except (ValueError, LookupError, TypeError):
        raise UserError(f"the card in {path} is damaged. Copy the file again, or export the model again.") from None
    raise UserError(f"{path} has format {content['format']}, and this version reads {FORMAT}. Upgrade stressbench.")
