"""Band powers of overlapping windows of RR intervals.

For each window: a not-a-knot cubic spline through the intervals, sampled at 4 Hz, then Welch's method with
half-overlapping Hann segments of 256 samples. The result is scipy's, without repeating what windows share.
"""

import numpy as np
from scipy.interpolate import CubicSpline

from stressbench.arrays import Labels, Matrix, Rows, Vector
from stressbench.signals.compiling import compiled
from stressbench.signals.sliding import VECTORISED

BANDS_HZ = {"VLF": (0.0, 0.04), "LF": (0.04, 0.15), "HF": (0.15, 0.4)}
RATE_HZ = 4
SEGMENT = 256
HOP = SEGMENT // 2
BINS = 26  # those below 0.4 Hz
# An end condition fades about fourfold with each knot, so it is lost in rounding this far in.
END_KNOTS = 48
FEWEST_KNOTS = 8
LANES = 4


def band_powers(intervals_ms: Vector, starts: Rows, size: int) -> Matrix:
    """VLF, LF and HF power in ms², one row each. A window must span at least one segment, 64 s."""
    knots = np.cumsum(intervals_ms) / 1000
    if size <= 2 * END_KNOTS or (knots[starts + size - 1] - knots[starts]).min() * RATE_HZ < SEGMENT:
        raise ValueError(f"a window needs more than {2 * END_KNOTS} intervals and {SEGMENT // RATE_HZ} s")
    slopes = CubicSpline(knots, intervals_ms)(knots, 1)
    return _band_weights() @ _densities(knots, intervals_ms, slopes, starts, size, _basis(HOP)).T


def beat_band_powers(times: Vector, intervals_ms: Vector, runs: Labels, firsts: Rows, stops: Rows) -> Matrix:
    """The same for windows of real beats, which differ in number. A straight line bridges each gap between `runs`.

    A window of less than 64 s is one shorter segment, padded with zeros.
    """
    return _band_weights() @ _beat_densities(times, intervals_ms, runs, firsts, stops, _basis(SEGMENT)).T


def _basis(samples: int) -> Matrix:
    angles = 2 * np.pi * np.outer(np.arange(samples), np.arange(BINS + 1)) / SEGMENT
    return np.hstack([np.cos(angles), np.sin(angles)])


def _band_weights() -> Matrix:
    """The trapezoid rule over each band's bins, with the scaling of a one-sided density."""
    frequencies = np.arange(BINS) * RATE_HZ / SEGMENT
    weights = np.zeros((len(BANDS_HZ), BINS))
    for row, (low, high) in zip(weights, BANDS_HZ.values(), strict=True):
        inside = np.flatnonzero((frequencies >= low) & (frequencies < high))
        row[inside] = RATE_HZ / SEGMENT
        row[inside[[0, -1]]] /= 2
    weights[:, 1:] *= 2
    hann_energy = SEGMENT * 3 / 8
    return weights / (RATE_HZ * hann_energy)


@compiled()
def _densities(knots: Vector, values: Vector, slopes: Vector, starts: Rows, size: int, basis: Matrix) -> Matrix:
    result = np.zeros((len(starts), BINS))
    own_slopes = np.empty(size)
    samples = np.empty(int((knots[-1] - knots[0]) * RATE_HZ) + 2 * LANES)
    for position in range(len(starts)):
        start = starts[position]
        times, heights = knots[start : start + size], values[start : start + size]
        for index in range(size):
            own_slopes[index] = slopes[start + index]
        _solve_end(times, heights, own_slopes)
        _solve_end(times[::-1], heights[::-1], own_slopes[::-1])
        blocks = _resample(times, heights, own_slopes, samples) // HOP
        _welch(np.dot(samples[: blocks * HOP].reshape(blocks, HOP), basis), result[position])
    return result


@compiled()
def _beat_densities(knots: Vector, values: Vector, runs: Labels, firsts: Rows, stops: Rows, basis: Matrix) -> Matrix:
    result = np.full((len(firsts), BINS), np.nan)
    for position in range(len(firsts)):
        first, stop = firsts[position], stops[position]
        if stop - first < FEWEST_KNOTS:
            continue
        times, heights = knots[first:stop], values[first:stop]
        slopes = _solve_whole(times, heights)
        for index in range(len(times) - 1):
            if runs[first + index] != runs[first + index + 1]:
                slopes[index : index + 2] = (heights[index + 1] - heights[index]) / (times[index + 1] - times[index])
        samples = np.empty(int((times[-1] - times[0]) * RATE_HZ) + 2 * LANES)
        count = _resample(times, heights, slopes, samples)
        result[position] = 0
        if count < SEGMENT:
            _short_periodogram(samples[:count], basis, result[position])
        else:
            blocks = samples[: count // HOP * HOP].reshape(-1, HOP)
            _welch(np.dot(blocks, basis[:HOP]), result[position])
    return result


@compiled()
def _short_periodogram(samples: Vector, basis: Matrix, density: Vector) -> None:
    count = len(samples)
    hann = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(count) / count)
    sums = np.dot((samples - samples.mean()) * hann, basis[:count])
    for k in range(BINS):
        density[k] = (sums[k] ** 2 + sums[BINS + 1 + k] ** 2) * SEGMENT / count


@compiled("f8[::1](f8[:], f8[:], f8[:], i8)", error_model="numpy")
def _eliminate(times: Vector, heights: Vector, slopes: Vector, count: int) -> Vector:
    """Sweep the first equations of a not-a-knot spline, to the form slope[i] + upper[i] · slope[i + 1] = slopes[i]."""
    upper = np.empty(count)
    before, after = times[1] - times[0], times[2] - times[1]
    rise_before, rise_after = (heights[1] - heights[0]) / before, (heights[2] - heights[1]) / after
    span = before + after
    upper[0] = span / after
    slopes[0] = ((before + 2 * span) * after * rise_before + before**2 * rise_after) / (span * after)
    for index in range(1, count):
        after = times[index + 1] - times[index]
        rise_after = (heights[index + 1] - heights[index]) / after
        pivot = 2 * (before + after) - after * upper[index - 1]
        upper[index] = before / pivot
        slopes[index] = (3 * (after * rise_before + before * rise_after) - after * slopes[index - 1]) / pivot
        before, rise_before = after, rise_after
    return upper


@compiled("void(f8[::1], f8[:])")
def _substitute(upper: Vector, slopes: Vector) -> None:
    for index in range(len(upper) - 1, -1, -1):
        slopes[index] -= upper[index] * slopes[index + 1]


@compiled("void(f8[:], f8[:], f8[:])")
def _solve_end(times: Vector, heights: Vector, slopes: Vector) -> None:
    """Replace the first slopes by those of a spline that starts here, with a not-a-knot condition."""
    _substitute(_eliminate(times, heights, slopes, END_KNOTS), slopes)


@compiled(error_model="numpy")
def _solve_whole(times: Vector, heights: Vector) -> Vector:
    slopes = np.empty(len(times))
    upper = _eliminate(times, heights, slopes, len(times) - 1)
    # The last equation is the first one of the mirrored spline.
    mirrored = _eliminate(times[::-1], heights[::-1], slopes[::-1], 1)[0]
    slopes[-1] = (slopes[-1] - mirrored * slopes[-2]) / (1 - mirrored * upper[-1])
    _substitute(upper, slopes)
    return slopes


@compiled(error_model="numpy", fastmath={"contract"})
def _resample(times: Vector, heights: Vector, slopes: Vector, samples: Vector) -> int:
    """Sample the spline from its first knot on, and return the number of samples."""
    first = 0
    for index in range(len(times) - 1):
        per_width = 1 / (times[index + 1] - times[index])
        rise = (heights[index + 1] - heights[index]) * per_width
        height, slope = heights[index], slopes[index]
        bend = (slope + slopes[index + 1] - 2 * rise) * per_width
        square, cube = (rise - slope) * per_width - bend, bend * per_width
        origin = times[index] - times[0]
        last = int(np.ceil((times[index + 1] - times[0]) * RATE_HZ))
        # A fixed number of samples at a time avoids a mispredicted branch; the next piece overwrites extras.
        while first < last:
            base = first / RATE_HZ - origin
            for lane in range(LANES):
                offset = base + lane / RATE_HZ
                samples[np.uintp(first + lane)] = height + offset * (slope + offset * (square + offset * cube))
            first += LANES
        first = last
    return first


@compiled(fastmath=VECTORISED)
def _welch(blocks: Matrix, density: Vector) -> None:
    """Average the segments' power, from the cosine and sine sums of each half-segment."""
    segments = len(blocks) - 1
    spectrum = np.empty(BINS + 1)
    for part in range(2):
        offset = part * (BINS + 1)
        for segment in range(segments):
            # The second half is delayed by half a period of bin 1, which flips the odd bins.
            for k in range(BINS + 1):
                spectrum[k] = blocks[segment, offset + k] + (1 - 2 * (k & 1)) * blocks[segment + 1, offset + k]
            spectrum[0] = 0  # removes the segment's mean
            # A Hann window mixes each bin with its neighbours; at bin 0 their sines cancel.
            if part == 0:
                density[0] += (spectrum[1] / 2) ** 2 / segments
            for k in range(1, BINS):
                density[k] += (spectrum[k] / 2 - (spectrum[k - 1] + spectrum[k + 1]) / 4) ** 2 / segments
