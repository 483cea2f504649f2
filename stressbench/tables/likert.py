"""Worded answers on forms: Likert scales, and questions that take several choices."""

from collections import Counter
from collections.abc import Sequence

from stressbench.tables.cells import MISSING_MARKERS
from stressbench.tables.decoders import Choice, Ranks, choices_in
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


def likert_ranks(categories: Sequence[str], has_gaps: bool) -> Ranks | None:
    """Where a column's three or more answers all lie on one usual scale, or it is a box to tick."""
    words = [plain(category) for category in categories]
    answers = set(words) - MISSING_MARKERS
    if len(words) == 1 and answers and has_gaps:
        return Ranks({"": 0, words[0]: 1})
    for scale in LIKERT_SCALES if len(answers) > 2 else ():
        ranks = {word: rank for rank, step in enumerate(scale.split(", ")) for word in step.split("|")}
        if answers <= ranks.keys() and len({ranks[word] for word in answers}) == len(answers):
            return Ranks(ranks)
    return None


def listed_choices(categories: Sequence[str]) -> list[Choice]:
    """The choices, where the cells are lists such as `Work, Family`."""
    lists = [choices_in(cell) for cell in categories]
    uses = Counter(choice for choices in lists for choice in choices)
    # In a list of places or names, the parts do not also stand alone, nor combine so freely.
    alone = {choice for choices in lists if len(choices) == 1 for choice in choices}
    combines = any(len(choices) > 1 and choices <= alone for choices in lists)
    if len(uses) > MOST_CHOICES or not (combines or len(lists) > len(uses)):
        return []
    return [Choice(choice) for choice in sorted(uses)]
