"""The SWELL features of one window, written plainly with numpy and scipy."""

import numpy as np
from scipy import interpolate, signal, stats


def plain_band_powers(x):
    t = np.cumsum(x) / 1000
    t -= t[0]
    resampled = interpolate.CubicSpline(t, x)(np.arange(0, t[-1], 0.25))
    f, density = signal.welch(resampled, fs=4, nperseg=256)
    bands = [(f >= low) & (f < high) for low, high in [(0, 0.04), (0.04, 0.15), (0.15, 0.4)]]
    return [np.trapezoid(density[band], f[band]) for band in bands]


def plain_entropy(x):
    n, tolerance = len(x), 0.2 * x.std()
    ordered = np.sort(x)
    pairs = (np.searchsorted(ordered, ordered + tolerance) - np.arange(n) - 1).sum()
    return -np.log((pairs - (abs(x[-1] - x[-2]) < tolerance)) / (n * (n - 1) / 2))


def plain_higuchi(x):
    n, lags = len(x), np.arange(1, 8)
    lengths = [
        np.mean([np.abs(np.diff(x[m::k][: (n - m) // k])).sum() * (n - 1) / (n - m) / k for m in range(k)])
        for k in lags
    ]
    return np.polyfit(np.log(1 / lags), np.log(lengths), 1)[0]


def plain_features(window):
    x = window[::-1]
    d = np.diff(x)
    r = (2 * d / (x[1:] + x[:-1]))[:-1]
    rmssd, relative_rmssd = np.sqrt(np.mean(d**2)), np.sqrt(np.mean(np.diff(r) ** 2))
    kurtosis, skew = stats.kurtosis(x, bias=False), stats.skew(x, bias=False)
    vlf, lf, hf = plain_band_powers(x)
    total = vlf + lf + hf
    return {
        "MEAN_RR": x.mean(),
        "MEDIAN_RR": np.median(x),
        "SDRR": x.std(ddof=1),
        "RMSSD": rmssd,
        "SDSD": d.std(),
        "SDRR_RMSSD": x.std(ddof=1) / rmssd,
        "HR": np.mean(60000 / x),
        "pNN25": 100 * np.sum(np.abs(d) > 25) / len(x),
        "pNN50": 100 * np.sum(np.abs(d) > 50) / len(x),
        "SD1": d.std(ddof=1) / np.sqrt(2),
        "SD2": np.sqrt(2 * x.var(ddof=1) - d.var(ddof=1) / 2),
        "KURT": kurtosis,
        "SKEW": skew,
        "MEAN_REL_RR": r.mean(),
        "MEDIAN_REL_RR": np.median(r),
        "SDRR_REL_RR": r.std(ddof=1),
        "RMSSD_REL_RR": relative_rmssd,
        "SDSD_REL_RR": np.diff(r).std(),
        "SDRR_RMSSD_REL_RR": r.std(ddof=1) / relative_rmssd,
        "KURT_REL_RR": kurtosis,
        "SKEW_REL_RR": skew,
        "VLF": vlf,
        "VLF_PCT": 100 * vlf / total,
        "LF": lf,
        "LF_PCT": 100 * lf / total,
        "LF_NU": 100 * lf / (lf + hf),
        "HF": hf,
        "HF_PCT": 100 * hf / total,
        "HF_NU": 100 * hf / (lf + hf),
        "TP": total,
        "LF_HF": lf / hf,
        "HF_LF": hf / lf,
        "sampen": plain_entropy(x),
        "higuci": plain_higuchi(x),
    }
