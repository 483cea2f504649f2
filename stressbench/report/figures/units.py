"""Units for axes. Features made from recordings carry theirs in their names, and the SWELL table's do not."""

from stressbench.runs.run import Run

_SWELL = {
    "ms": ("MEAN_RR", "MEDIAN_RR", "SDRR", "RMSSD", "SDSD", "SD1", "SD2"),
    "ms²": ("VLF", "LF", "HF", "TP"),
    "beats/min": ("HR",),
    "%": ("pNN25", "pNN50", "VLF_PCT", "LF_PCT", "HF_PCT"),
    "normalised units": ("LF_NU", "HF_NU"),
}


def with_unit(run: Run, feature: str) -> str:
    """A user's column of the same name may hold anything, and is left as it is."""
    units = _SWELL if run.config["dataset"]["type"] in ("swell", "simulated") else {}
    return next((f"{feature} ({unit})" for unit, names in units.items() if feature in names), feature)
