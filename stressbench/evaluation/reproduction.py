"""Hold a run against a paper's figures."""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

from stressbench.config.experiment import Figure, Reproduction
from stressbench.evaluation.expectations import measured
from stressbench.runs.run import Run

Verdict: TypeAlias = Literal["reproduced", "not reproduced", "stand-in data", "no result"]

# Papers round to two or three places, and on large tables an interval is narrower than that.
CLOSE_ENOUGH = 0.01


@dataclass(frozen=True)
class Claim:
    paper: str
    config: str
    model: str
    split: str
    metric: str
    statistic: str
    published: float
    ours: float
    ci_low: float
    ci_high: float
    leaky: bool
    strict_model: str
    strict_split: str | None
    strict: float
    verdict: Verdict


def verdict(published: float, ours: float, low: float, high: float, stand_in: bool) -> Verdict:
    if math.isnan(ours):
        return "no result"
    if stand_in:
        return "stand-in data"
    agrees = low <= published <= high or round(abs(ours - published), 12) <= CLOSE_ENOUGH
    return "reproduced" if agrees else "not reproduced"


def claims(run: Run) -> list[Claim]:
    settings = Reproduction(**run.config["reproduction"])
    stand_in = settings.stand_in or run.manifest.dataset.about.simulated
    intervals = run.summary.set_index(["model", "split", "metric"])
    found = []
    for figure in (Figure(**written) for written in run.config["published"]):
        place, ours = (figure.model, figure.split, figure.metric), measured(run.summary, figure)
        # The interval is that of the mean.
        has_interval = figure.statistic == "mean" and place in intervals.index
        low, high = intervals.loc[place, ["ci_low", "ci_high"]] if has_interval else (math.nan, math.nan)
        model, split = settings.strict_models.get(figure.model, figure.model), _strict_split(run, settings, figure)
        # The best of several folds is no strict estimate, whatever the split.
        statistic = "pooled" if figure.statistic == "pooled" else "mean"
        strict = figure.model_copy(update={"model": model, "split": split, "statistic": statistic})
        found.append(
            Claim(
                settings.paper or run.name,
                run.name,
                *place,
                statistic=figure.statistic,
                published=figure.value,
                ours=ours,
                ci_low=low,
                ci_high=high,
                leaky=figure.split in run.leaky_splits,
                strict_model=model,
                strict_split=split,
                strict=measured(run.summary, strict) if split else math.nan,
                verdict=verdict(figure.value, ours, low, high, stand_in),
            )
        )
    return found


def _strict_split(run: Run, settings: Reproduction, figure: Figure) -> str | None:
    """A leaky split is never shown as strict, even where the config names it."""
    splits = [split for split in dict.fromkeys(run.summary["split"]) if split != figure.split]
    candidates = [settings.strict_split] if settings.strict_split else [*splits, figure.split]
    return next((split for split in candidates if split not in run.leaky_splits), None)
