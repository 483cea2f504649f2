"""Scoring keys. Items are numbered from 1, and answers from 0."""

from collections.abc import Mapping
from dataclasses import dataclass

DASS_BANDS = ("normal", "mild", "moderate", "severe", "extremely severe")
DASS_STARTS = {"stress": (0, 15, 19, 26, 34), "anxiety": (0, 8, 10, 15, 20), "depression": (0, 10, 14, 21, 28)}
# For each answer, a regular expression that its usual wordings match whole.
DASS_WORDS = (
    r"never|not at all|did not apply.*",
    r"sometimes|.*to some degree.*",
    r"often|.*to a considerable degree.*",
    r"almost always|applied to me very much.*",
)


@dataclass(frozen=True)
class ScoringKey:
    length: int
    scales: Mapping[str, tuple[int, ...]]  # the items of each
    starts: Mapping[str, tuple[int, ...]]  # the lowest score of each band, by scale
    bands: tuple[str, ...]
    words: tuple[str, ...]
    factor: int = 1
    reverse: tuple[int, ...] = ()
    subscales: tuple[tuple[int, ...], ...] = ()  # parts of a scale that are often scored too, and add up to it

    @property
    def highest_answer(self) -> int:
        return len(self.words) - 1


KEYS = {
    "dass42": ScoringKey(
        length=42,
        scales={
            "stress": (1, 6, 8, 11, 12, 14, 18, 22, 27, 29, 32, 33, 35, 39),
            "anxiety": (2, 4, 7, 9, 15, 19, 20, 23, 25, 28, 30, 36, 40, 41),
            "depression": (3, 5, 10, 13, 16, 17, 21, 24, 26, 31, 34, 37, 38, 42),
        },
        starts=DASS_STARTS,
        bands=DASS_BANDS,
        words=DASS_WORDS,
    ),
    "dass21": ScoringKey(
        length=21,
        scales={
            "stress": (1, 6, 8, 11, 12, 14, 18),
            "anxiety": (2, 4, 7, 9, 15, 19, 20),
            "depression": (3, 5, 10, 13, 16, 17, 21),
        },
        starts=DASS_STARTS,
        bands=DASS_BANDS,
        words=DASS_WORDS,
        factor=2,
    ),
    # The PSS has no official bands. These are the ones in common use.
    "pss10": ScoringKey(
        length=10,
        scales={"stress": tuple(range(1, 11))},
        starts={"stress": (0, 14, 27)},
        bands=("low", "moderate", "high"),
        words=("never", "almost never", "sometimes", "fairly often", "very often"),
        reverse=(4, 5, 7, 8),
        subscales=((1, 2, 3, 6, 9, 10), (4, 5, 7, 8)),  # helplessness and self-efficacy
    ),
}
