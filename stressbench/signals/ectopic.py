"""Tell normal inter-beat intervals from ectopic, missed and extra beats, by looking back only."""

from dataclasses import replace

import numpy as np

from stressbench.signals.recording import Beats
from stressbench.signals.summaries import quartiles

PLAUSIBLE_MS = (270, 2000)
LOOK_BACK_S = 15
# Breathing can slow the heart far more from one beat to the next than it can speed it up.
SHORTEST_SHARE, LONGEST_SHARE = 0.8, 1.6


def plausible(beats: Beats) -> Beats:
    inside = (beats.intervals_ms >= PLAUSIBLE_MS[0]) & (beats.intervals_ms <= PLAUSIBLE_MS[1])
    return replace(beats, trusted=beats.trusted & inside)


def without_ectopic(beats: Beats) -> Beats:
    """Distrust an interval that is far from both the last one and the recent median, and the pause after it."""
    beats = plausible(beats)
    intervals, adjacent = beats.intervals_ms, beats.adjacent
    candidates = np.where(beats.trusted, intervals, np.nan)
    recent = np.searchsorted(beats.times, beats.times - LOOK_BACK_S)
    median = quartiles(candidates, recent, np.arange(len(intervals)))[1]
    last = np.where(adjacent, np.roll(candidates, 1), np.nan)
    early = intervals < SHORTEST_SHARE * np.fmin(last, median)
    late = intervals > LONGEST_SHARE * np.fmax(last, median)
    # In a run of missed or extra beats, each resembles the last.
    far = (intervals < 0.6 * median) | (intervals > 1.75 * median)
    pause = adjacent & np.roll(early, 1)
    return replace(beats, trusted=beats.trusted & ~(early | late | far | pause))
