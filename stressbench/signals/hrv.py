"""Standard heart rate variability, over trusted intervals. Differences are taken between adjacent beats only."""

from collections.abc import Callable

import numpy as np

from stressbench.arrays import Labels, Matrix, Rows, Vector
from stressbench.signals.compiling import compiled
from stressbench.signals.recording import Beats, Windows
from stressbench.signals.spectrum import beat_band_powers
from stressbench.signals.summaries import blanked, quartiles, summarise

FEWEST_DIFFERENCES = 5
# Bridging long gaps would make up slow waves, so a spectrum needs more of the window than the rest does.
LEAST_SPECTRAL_COVERAGE = 0.75
SHORTEST_WINDOW_S = {"vlf": 240, "lf": 50, "hf": 20, "total": 50}
ENTROPY_TOLERANCE = 0.2  # of SDNN
DFA_BOXES = (4, 12)  # beats


def hrv_features(
    beats: Beats, windows: Windows, least_coverage: float, band_powers: Callable[..., Matrix] = beat_band_powers
) -> dict[str, Vector]:
    follows = (beats.adjacent & np.roll(beats.trusted, 1))[beats.trusted]
    times, intervals = beats.times[beats.trusted], beats.intervals_ms[beats.trusted]
    firsts, stops = windows.of_events(times - intervals / 1000, times + beats.delay)
    level = summarise(intervals, firsts, stops)
    coverage = level.total / 1000 / windows.length
    lower, median, upper = quartiles(intervals, firsts, stops)
    # Unbroken runs of beats share a number.
    runs = (~follows).astype(np.intp).cumsum()
    features = {
        "hrv_mean_nn_ms": level.mean,
        "hrv_median_nn_ms": median,
        "hrv_min_nn_ms": level.lowest,
        "hrv_max_nn_ms": level.highest,
        "hrv_iqr_nn_ms": upper - lower,
        "hrv_sdnn_ms": level.std,
        "hrv_cvnn_pct": 100 * level.std / level.mean,
        "hrv_mean_hr_bpm": 60_000 / level.mean,
        "hrv_std_hr_bpm": summarise(60_000 / intervals, firsts, stops).std,
        **_successive(intervals, np.where(follows, np.roll(intervals, 1), np.nan), firsts, stops),
        "hrv_sample_entropy_nats": _sample_entropy(intervals, runs, firsts, stops, ENTROPY_TOLERANCE * level.std),
        "hrv_dfa_alpha1_ratio": _dfa(intervals, runs, firsts, stops),
        **blanked(
            _spectral(band_powers(times, intervals, runs, firsts, stops), windows), coverage, LEAST_SPECTRAL_COVERAGE
        ),
    }
    return blanked(features, coverage, least_coverage) | {"hrv_coverage_pct": 100 * coverage}


def _successive(intervals: Vector, previous: Vector, firsts: Rows, stops: Rows) -> dict[str, Vector]:
    differences = intervals - previous
    bounds = np.minimum(firsts + 1, stops), stops  # the first difference reaches out of the window
    steps = summarise(differences, *bounds)
    sd1 = steps.std / np.sqrt(2)
    sd2 = summarise(intervals + previous, *bounds).std / np.sqrt(2)
    # Rounding keeps a step of exactly 50 ms from counting once it has been converted from seconds.
    sizes = np.abs(differences).round(6)
    features = {
        "hrv_rmssd_ms": np.sqrt(summarise(differences**2, *bounds).mean),
        "hrv_sdsd_ms": steps.std,
        "hrv_pnn20_pct": 100 * summarise(np.heaviside(sizes - 20, 0), *bounds).mean,
        "hrv_pnn50_pct": 100 * summarise(np.heaviside(sizes - 50, 0), *bounds).mean,
        "hrv_sd1_ms": sd1,
        "hrv_sd2_ms": sd2,
        "hrv_sd2_sd1_ratio": sd2 / sd1,
    }
    return blanked(features, steps.size, FEWEST_DIFFERENCES)


def _spectral(powers: Matrix, windows: Windows) -> dict[str, Vector]:
    powers[windows.length < np.array([*SHORTEST_WINDOW_S.values()])] = np.nan
    vlf, lf, hf, total = powers
    return {
        **({"hrv_vlf_ms2": vlf} if windows.length >= SHORTEST_WINDOW_S["vlf"] else {}),
        "hrv_lf_ms2": lf,
        "hrv_hf_ms2": hf,
        "hrv_total_ms2": total,
        "hrv_lf_log_ms2": np.log(lf),
        "hrv_hf_log_ms2": np.log(hf),
        "hrv_lf_pct": 100 * lf / (lf + hf),
        "hrv_lf_hf_ratio": lf / hf,
    }


@compiled(error_model="numpy")
def _sample_entropy(intervals: Vector, runs: Labels, firsts: Rows, stops: Rows, tolerances: Vector) -> Vector:
    """Minus the log of the share of matching stretches of three beats, over that of two, as Kubios has it."""
    result = np.full(len(firsts), np.nan)
    for position in range(len(firsts)):
        first, stop = firsts[position], stops[position]
        places = np.arange(first, stop - 1)
        places = places[runs[places] == runs[places + 1]]
        one, two, three = intervals[places], intervals[places + 1], np.full(len(places), np.nan)
        for index, place in enumerate(places):
            if place + 2 < stop and runs[place] == runs[place + 2]:
                three[index] = intervals[place + 2]
        tolerance, pairs, triples = tolerances[position], 0, 0
        for later in range(len(places)):
            for earlier in range(later):
                match = (abs(one[earlier] - one[later]) <= tolerance) & (abs(two[earlier] - two[later]) <= tolerance)
                pairs += match
                triples += match & (abs(three[earlier] - three[later]) <= tolerance)
        if triples:
            twos, threes = len(places), np.isfinite(three).sum()
            result[position] = np.log(pairs / (twos * (twos - 1)) * threes * (threes - 1) / triples)
    return result


@compiled(error_model="numpy")
def _dfa(intervals: Vector, runs: Labels, firsts: Rows, stops: Rows) -> Vector:
    """The short-term exponent of detrended fluctuation analysis, over boxes that hold no gap."""
    sizes = np.arange(DFA_BOXES[0], DFA_BOXES[1] + 1)
    centred = np.log(sizes) - np.log(sizes).mean()
    result = np.zeros(len(firsts))
    for size in range(DFA_BOXES[0], DFA_BOXES[1] + 1):
        weight = centred[size - DFA_BOXES[0]] / (centred**2).sum()
        # A box's residual does not depend on the window, so each is computed once.
        residuals = _box_residuals(intervals, size)
        for position in range(len(firsts)):
            at, total, boxes = firsts[position], 0.0, 0
            while at + size <= stops[position]:
                if runs[at] == runs[at + size - 1]:
                    total, boxes, at = total + residuals[at], boxes + 1, at + size
                else:
                    at += 1
            result[position] += weight * np.log(total / boxes) / 2 if boxes > 1 else np.nan
    return result


@compiled()
def _box_residuals(intervals: Vector, size: int) -> Vector:
    """The mean square of the summed intervals around their straight line, for a box at every start."""
    residuals = np.zeros(len(intervals))
    for start in range(len(intervals) - size + 1):
        height = total = squares = products = 0.0
        for place in range(size):
            height += intervals[start + place] - intervals[start]
            total += height
            squares += height**2
            products += height * (place - (size - 1) / 2)
        residuals[start] = (squares - total**2 / size - 12 * products**2 / (size**3 - size)) / size
    return residuals
