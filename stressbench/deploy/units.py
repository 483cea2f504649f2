"""The units of the features that stressbench computes. A user's own table does not state any."""

import re

_WORDS = {"us": "µS", "pct": "%", "ms2": "ms²", "c": "°C", "au": "device units", "hz": "Hz", "per": "per", "log": "log"}
_WORDS |= {word: word for word in ("ms", "s", "min", "bpm", "g", "ratio", "nu")}
# `min` is a unit only after `per`.
_UNIT_AT_THE_END = re.compile(rf"(?:_per_min|_(?:{'|'.join(_WORDS.keys() - {'min'})}))+$")
_SWELL = {
    "ms": ("MEAN_RR", "MEDIAN_RR", "SDRR", "RMSSD", "SDSD", "SD1", "SD2"),
    "bpm": ("HR",),
    "%": ("pNN25", "pNN50", "VLF_PCT", "LF_PCT", "HF_PCT", "LF_NU", "HF_NU"),
    "ms²": ("VLF", "LF", "HF", "TP"),
}


def signal_unit(name: str) -> str | None:
    """These names end in their unit, as in `eda_slope_us_per_min`."""
    if re.search(r"_z[\d.]*$", name):
        return "z-score"
    ending = _UNIT_AT_THE_END.search(name)
    return " ".join(_WORDS[word] for word in ending[0].split("_")[1:]) if ending else None


def swell_unit(name: str) -> str:
    return next((unit for unit, names in _SWELL.items() if name in names), "unitless")
