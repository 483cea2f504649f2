"""Band powers of overlapping windows of RR intervals.

For each window: a not-a-knot cubic spline through the intervals, sampled at 4 Hz, then Welch's method with
Hann segments of 256 samples. SWELL's table has a recipe of its own for the segments and the bands.
"""

from functools import cache

import numpy as np
from scipy.interpolate import CubicSpline

from stressbench.arrays import Labels, Matrix, Rows, Vector
from stressbench.signals.compiling import compiled
from stressbench.signals.sliding import VECTORISED

BANDS_HZ = {"VLF": (0.0, 0.04), "LF": (0.04, 0.15), "HF": (0.15, 0.4)}
RATE_HZ = 4
SEGMENT = 256
HOP = SEGMENT // 2
# Squared Hann windows add up to a constant only from this overlap on. With less, some beats count twice as much.
LONGEST_BEAT_HOP = SEGMENT / 3
BIN_HZ = RATE_HZ / SEGMENT
HANN_ENERGY = SEGMENT * 3 / 8
SWELL_BINS = 26  # those below 0.4 Hz
# A Hann window spreads a rhythm over two bins to each side, so the total must reach that far beyond HF.
TOTAL_HZ = (0.0, BANDS_HZ["HF"][1] + 2 * BIN_HZ)
BEAT_RANGES_HZ = (*BANDS_HZ.values(), TOTAL_HZ)
BEAT_BINS = round(TOTAL_HZ[1] / BIN_HZ) + 1
# An end condition fades about fourfold with each knot, so it is lost in rounding this far in.
END_KNOTS = 48
FEWEST_KNOTS = 8
LANES = 4


def swell_band_powers(intervals_ms: Vector, starts: Rows, size: int) -> Matrix:
    """VLF, LF and HF power in ms², one row each, as SWELL's table has them. A window must span a segment, 64 s."""
    knots = np.cumsum(intervals_ms) / 1000
    if size <= 2 * END_KNOTS or (knots[starts + size - 1] - knots[starts]).min() * RATE_HZ < SEGMENT:
        raise ValueError(f"a window needs more than {2 * END_KNOTS} intervals and {SEGMENT // RATE_HZ} s")
    slopes = CubicSpline(knots, intervals_ms)(knots, 1)
    return _swell_weights() @ _densities(knots, intervals_ms, slopes, starts, size, _basis(HOP, SWELL_BINS + 1)).T


def beat_band_powers(times: Vector, intervals_ms: Vector, runs: Labels, firsts: Rows, stops: Rows) -> Matrix:
    """VLF, LF, HF and total power in ms², one row each, for windows of real beats.

    A straight line bridges each gap between `runs`. A window of less than 64 s is one shorter segment, padded with
    zeros.
    """
    # An interval stands at its middle. At either end, its place would move with its length, which distorts the power.
    begins = np.maximum(times - intervals_ms / 1000, np.concatenate([[-np.inf], times])[:-1])
    basis = _basis(SEGMENT, BEAT_BINS)
    return _beat_powers((begins + times) / 2, intervals_ms, runs, firsts, stops, _hanns(), basis)


@cache
def _hanns() -> Matrix:
    """Row n begins with the Hann window of n + 1 samples."""
    return 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(SEGMENT) / np.arange(1, SEGMENT + 1)[:, None])


def _basis(samples: int, bins: int) -> Matrix:
    angles = 2 * np.pi * np.outer(np.arange(samples), np.arange(bins)) / SEGMENT
    return np.hstack([np.cos(angles), np.sin(angles)])


def _swell_weights() -> Matrix:
    """The trapezoid rule over each band's own bins, which leaves out the strips between bands, as that table does."""
    frequencies = np.arange(SWELL_BINS) * BIN_HZ
    weights = np.zeros((len(BANDS_HZ), SWELL_BINS))
    for row, (low, high) in zip(weights, BANDS_HZ.values(), strict=True):
        inside = np.flatnonzero((frequencies >= low) & (frequencies < high))
        row[inside] = BIN_HZ
        row[inside[[0, -1]]] /= 2
    weights[:, 1:] *= 2
    return weights / (RATE_HZ * HANN_ENERGY)


@compiled()
def _densities(knots: Vector, values: Vector, slopes: Vector, starts: Rows, size: int, basis: Matrix) -> Matrix:
    result = np.zeros((len(starts), SWELL_BINS))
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
def _beat_powers(
    knots: Vector, values: Vector, runs: Labels, firsts: Rows, stops: Rows, hanns: Matrix, basis: Matrix
) -> Matrix:
    result = np.full((len(BEAT_RANGES_HZ), len(firsts)), np.nan)
    for position in range(len(firsts)):
        first, stop = firsts[position], stops[position]
        if stop - first < FEWEST_KNOTS:
            continue
        times, heights = knots[first:stop], values[first:stop] - values[first]  # keeps a flat series at exactly 0
        slopes = _solve_whole(times, heights)
        for index in range(len(times) - 1):
            if runs[first + index] != runs[first + index + 1]:
                slopes[index : index + 2] = (heights[index + 1] - heights[index]) / (times[index + 1] - times[index])
        samples = np.empty(int((times[-1] - times[0]) * RATE_HZ) + 2 * LANES)
        count = _resample(times, heights, slopes, samples)
        length = min(count, SEGMENT)
        density = _beat_density(samples[:count], hanns[length - 1, :length], basis[:length])
        _integrate(density, values[first:stop].mean() / 1000, result[:, position])
    return result


@compiled(error_model="numpy", fastmath=VECTORISED)
def _beat_density(samples: Vector, hann: Vector, basis: Matrix) -> Vector:
    """The mean power of segments that are spread evenly from the first sample to the last."""
    length, spare = len(hann), len(samples) - len(hann)
    hops = int(np.ceil(spare / LONGEST_BEAT_HOP))
    segments = np.empty((hops + 1, length))
    for row in range(hops + 1):
        segment = samples[row * spare // max(hops, 1) :]
        for at in range(length):
            segments[row, at] = segment[at] * hann[at]
    # All segments lose the same weighted mean. Removing each one's own would remove the slowest waves too.
    level = 2 * segments.mean()
    for row in range(hops + 1):
        for at in range(length):
            segments[row, at] -= level * hann[at]
    # For a single row, a matrix product would spend most of its time copying the basis.
    sums = np.dot(segments, basis) if hops else np.dot(segments[0], basis).reshape(1, -1)
    density = np.zeros(BEAT_BINS)
    for row in range(hops + 1):
        for k in range(BEAT_BINS):
            density[k] += (sums[row, k] ** 2 + sums[row, BEAT_BINS + k] ** 2) * SEGMENT / (length * (hops + 1))
    return density


@compiled(error_model="numpy")
def _integrate(density: Vector, beat_s: float, powers: Vector) -> None:
    """Share each bin among the ranges that it overlaps, so that nothing falls between two bands."""
    # Above half the heart rate there are only mirror images of slower rhythms.
    highest = 0.5 / beat_s
    powers[:] = 0
    for k in range(len(density)):
        bottom, top = (k - 0.5) * BIN_HZ, min((k + 0.5) * BIN_HZ, highest)
        if top <= bottom:
            break
        one_sided = 2 * density[k] / (RATE_HZ * HANN_ENERGY * _spline_gain((bottom + top) / 2 * beat_s) ** 2)
        for row, (low, high) in enumerate(BEAT_RANGES_HZ):
            powers[row] += one_sided * max(min(top, high) - max(bottom, low), 0)


@compiled(error_model="numpy")
def _spline_gain(cycles_per_beat: float) -> float:
    """The share of a rhythm's amplitude that a cubic spline keeps. It is 0.83 for 0.4 Hz at 60 beats a minute."""
    angle = np.pi * cycles_per_beat
    sine = np.sin(angle)
    return (sine / angle) ** 4 * 3 / (3 - 2 * sine**2) if angle else 1.0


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
    spectrum = np.empty(SWELL_BINS + 1)
    for part in range(2):
        offset = part * (SWELL_BINS + 1)
        for segment in range(segments):
            # The second half is delayed by half a period of bin 1, which flips the odd bins.
            for k in range(SWELL_BINS + 1):
                spectrum[k] = blocks[segment, offset + k] + (1 - 2 * (k & 1)) * blocks[segment + 1, offset + k]
            spectrum[0] = 0  # removes the segment's mean
            # A Hann window mixes each bin with its neighbours; at bin 0 their sines cancel.
            if part == 0:
                density[0] += (spectrum[1] / 2) ** 2 / segments
            for k in range(1, SWELL_BINS):
                density[k] += (spectrum[k] / 2 - (spectrum[k - 1] + spectrum[k + 1]) / 4) ** 2 / segments
