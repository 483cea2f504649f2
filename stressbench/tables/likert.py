"""Worded answers on forms: Likert scales, and questions that take several choices."""

import re
from collections import Counter

import numpy as np

from stressbench.datasets.dataset import Column
from stressbench.tables.cells import MISSING_MARKERS
from stressbench.tables.names import plain

#: Each scale from lowest to highest. A bar separates other wordings of one step.
LIKERT_SCALES = [
    "strongly disagree, disagree, neutral|undecided|neither agree nor disagree, agree, strongly agree",
    "strongly disagree, disagree, somewhat disagree|slightly disagree, neutral|neither agree nor disagree, "
    "somewhat agree|slightly agree, agree, strongly agree",
    "never, rarely|seldom, sometimes|occasionally, often|frequently, always|very often|almost always",
    "never, almost never, sometimes, fairly often, very often",
    "not at all, several days, more than half the days, nearly every day",
    "not at all, slightly|a little, moderately|somewhat, very|quite a bit, extremely",
    "very low, low, medium|moderate, high, very high",
    "very poor, poor, fair|average, good, very good, excellent",
]
MOST_CHOICES = 50


def as_likert(column: Column) -> Column | None:
    """The column as ranks, where its three or more answers all lie on one usual scale, or it is a box to tick."""
    words = [plain(category) for category in column.categories or ()]
    answers = set(words) - MISSING_MARKERS
    if len(words) == 1 and answers and column.has_gaps:
        return Column(column.name, 1.0 - np.isnan(column.values), ranks={"": 0, words[0]: 1})
    for scale in LIKERT_SCALES if len(answers) > 2 else ():
        ranks = {word: rank for rank, step in enumerate(scale.split(", ")) for word in step.split("|")}
        if answers <= ranks.keys() and len({ranks[word] for word in answers}) == len(answers):
            return Column(column.name, _recode(column, [ranks.get(word, np.nan) for word in words]), ranks=ranks)
    return None


def as_choices(column: Column) -> list[Column] | None:
    """A 0/1 column for each choice, where the cells list choices such as `Work, Family`."""
    lists = [choices_in(cell) for cell in column.categories or ()]
    uses = Counter(choice for choices in lists for choice in choices)
    # In a list of places or names, the parts do not also stand alone, nor combine so freely.
    alone = {choice for choices in lists if len(choices) == 1 for choice in choices}
    combines = any(len(choices) > 1 and choices <= alone for choices in lists)
    if len(uses) > MOST_CHOICES or not (combines or len(lists) > len(uses)):
        return None
    return [
        Column(f"{column.name}={choice}", _recode(column, [choice in each for each in lists]), choice_of=column.name)
        for choice in sorted(uses)
    ]


def choices_in(cell: str) -> set[str]:
    return {plain(choice) for choice in re.split(r"[;,]", cell)} - {""}


def _recode(column: Column, values: list[float]) -> np.ndarray:
    return np.array([*values, np.nan])[np.nan_to_num(column.values, nan=-1).astype(np.intp)]
