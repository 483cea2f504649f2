"""A `target` that is scored from a questionnaire."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt, model_validator

from stressbench.errors import UserError, under, unknown
from stressbench.settings import Cell, Name, OneOrMore, Settings, reject
from stressbench.tables.features import by_column
from stressbench.tables.names import matching, plain
from stressbench.tables.raw import RawTable
from stressbench.targets.questionnaires.keys import KEYS, ScoringKey
from stressbench.targets.questionnaires.responses import WordedAnswers, read_answers
from stressbench.targets.questionnaires.totals import restates


class Questionnaire(Settings):
    type: Literal["dass42", "dass21", "pss10"]
    scale: Literal["stress", "anxiety", "depression"] = "stress"
    items: OneOrMore[Name] = []
    """The columns of all its items, or of this scale's, in its order. A pattern's go by the numbers in their names."""
    at_least: PositiveInt | str | None = None
    """A band or a score, from which the label is `yes`. By default, the bands are the classes."""
    as_: Literal["classes", "ordinal", "continuous"] = Field(default="classes", alias="as")
    """`continuous` predicts the score itself, and `ordinal` its bands with their order."""
    coded_from: Literal[0, 1] | None = None
    """The number of the lowest answer. By default, the answers show it."""
    reverse: list[PositiveInt] | None = None
    """The numbers of the items to reverse. By default, 4, 5, 7 and 8 of the PSS-10; `[]` if that is done already."""
    keep_items: bool = False
    """Let the items and their totals be features, though the label is computed from them."""

    @property
    def key(self) -> ScoringKey:
        return KEYS[self.type]

    @property
    def threshold(self) -> int | None:
        if isinstance(self.at_least, str):
            return self.key.starts[self.scale][self.key.bands.index(_band(self.at_least))]
        return self.at_least

    def label(self, table: RawTable, ordinal: Mapping[str, Sequence[Cell]], keep_items: bool) -> RawTable:
        """The table with the label as a new column. A row that lacks one of the scale's answers has none."""
        with under("target", "items"):
            items = self._columns(list(table.frame))
        orders = by_column(table, ordinal, "ordinal")
        with under("target"):
            answers, worded = read_answers(table, list(items.values()), self.type, self.coded_from, orders)
        stored = answers.set_axis(list(items), axis="columns")
        reverse = [number for number in (self.key.reverse if self.reverse is None else self.reverse) if number in items]
        keyed = stored.copy()
        keyed[reverse] = self.key.highest_answer - stored[reverse]
        score = self.key.factor * keyed[list(self.key.scales[self.scale])].to_numpy().sum(axis=1)

        left_out = dict(table.left_out)
        if not (keep_items or self.keep_items):
            scales = [*self.key.scales.values(), *self.key.subscales]
            groups = [list(items), *(list(scale) for scale in scales if set(scale) <= items.keys())]
            sums = [frame[group].to_numpy().sum(axis=1) for frame in (keyed, stored) for group in groups]
            others = [name for name in table.frame if name not in items.values()]
            totals = [name for name in others if restates(table.frame[name], sums)]
            left_out |= dict.fromkeys(items.values(), "an item of the target")
            left_out |= dict.fromkeys(totals, "a total of the target's items")
        name = f"{self.type} {self.scale}" + ("" if self.at_least is None else f" at least {self.at_least}")
        while name in table.frame:
            name += " (scored)"
        label = score if self.as_ == "continuous" else self._classes(score, table.frame.index)
        order = self.key.bands if self.threshold is None else ("no", "yes")
        return replace(
            table,
            frame=table.frame.assign(**{name: label}),
            target=name,
            kind=self.as_,
            order=tuple(order),
            left_out=left_out,
            decoders=dict.fromkeys(worded, WordedAnswers(self.type)),
        )

    def _classes(self, score: np.ndarray, index: pd.Index) -> pd.Series:
        starts, names = self.key.starts[self.scale], self.key.bands
        if self.threshold is not None:
            starts, names = (0, self.threshold), ("no", "yes")
        classes = np.array(names)[np.searchsorted(starts, score, side="right") - 1]
        return pd.Series(classes, index, dtype="str").mask(np.isnan(score))

    def _columns(self, columns: list[str]) -> dict[int, str]:
        """The column of each item, by its number."""
        names = [name for pattern in self.items for name in _by_number(matching([pattern], columns))]
        for name, count in Counter(names).items():
            if count > 1:
                raise UserError(f"{name!r} is listed twice. Keep one.")
        scale = self.key.scales[self.scale]
        if len(names) not in (len(scale), self.key.length):
            own = "" if len(scale) == self.key.length else f", or of the {len(scale)} on its {self.scale} scale"
            raise UserError(
                f"`items` gives {len(names)} columns. List those of the {self.key.length} items of {self.type}{own}."
            )
        return dict(zip(scale if len(names) == len(scale) else range(1, len(names) + 1), names, strict=True))

    @model_validator(mode="after")
    def _check_against_the_key(self) -> Self:
        key = self.key
        if self.at_least is not None and self.as_ != "classes":
            reject(f"`as: {self.as_}` needs no threshold. Remove one of them.", "at_least")
        if self.scale not in key.scales:
            reject(unknown("scale", self.scale, key.scales), "scale")
        if isinstance(self.at_least, str) and _band(self.at_least) not in key.bands[1:]:
            reject(unknown("band", self.at_least, key.bands[1:]), "at_least")
        highest = key.factor * key.highest_answer * len(key.scales[self.scale])
        if (self.threshold or 0) > highest:
            reject(f"the highest possible score is {highest}. Write a lower one.", "at_least")
        if max(self.reverse or [0]) > key.length:
            reject(f"{self.type} has {key.length} items. Write numbers from 1 to {key.length}.", "reverse")
        return self


def _band(written: str) -> str:
    return plain(written.replace("_", " "))


def _by_number(names: list[str]) -> list[str]:
    """Put `q2` before `q10`, wherever they stand. Names that no numbers tell apart keep the table's order."""
    numbers = {tuple(map(int, re.findall(r"\d+", name))): name for name in names}
    return [numbers[key] for key in sorted(numbers)] if len(numbers) == len(names) and () not in numbers else names
