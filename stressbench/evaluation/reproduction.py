"""Hold a run against a paper's figures."""

import math
from collections.abc import Collection, Iterator, Sequence

from stressbench.config.experiment import Figure
from stressbench.engine.manifest import Manifest
from stressbench.evaluation.records import Agreement, Claim, Score

# Papers round to two or three places, and on large tables an interval is narrower than that.
CLOSE_ENOUGH = 0.01


def verdict(published: float, ours: float, low: float, high: float, stand_in: bool, margin: float) -> Agreement:
    """A wide interval holds almost any figure, so agreement counts only where all of it lies within the margin."""
    if math.isnan(ours):
        return "no result"
    if stand_in:
        return "stand-in data"
    if not (low <= published <= high or math.isnan(low) or round(abs(ours - published), 12) <= CLOSE_ENOUGH):
        return "not reproduced"
    return "reproduced" if published - margin <= low and high <= published + margin else "inconclusive"


def _score_for(scores: Sequence[Score], figure: Figure) -> Score | None:
    place = figure.model, figure.split, figure.metric
    return next((score for score in scores if (score.model, score.split, score.metric) == place), None)


def measured(scores: Sequence[Score], figure: Figure) -> float:
    """Our value for a figure; NaN where the model failed or the metric is undefined."""
    return getattr(_score_for(scores, figure), figure.statistic, math.nan)


def claims(manifest: Manifest, scores: Sequence[Score], leaky: Collection[str]) -> Iterator[Claim]:
    settings = manifest.config.reproduction
    stand_in = settings.stand_in or manifest.dataset.about.simulated
    for figure in manifest.config.published:
        ours, score = measured(scores, figure), _score_for(scores, figure)
        # Another statistic is taken to be as uncertain as the mean.
        low, high = (end + (ours - score.value) for end in (score.ci_low, score.ci_high)) if score else (math.nan,) * 2
        others = [score.split for score in scores if score.split != figure.split]
        candidates = [settings.strict_split] if settings.strict_split else [*others, figure.split]
        # A leaky split is never shown as strict, even where the config names it.
        split = next((split for split in candidates if split not in leaky), None)
        model = settings.strict_models.get(figure.model, figure.model)
        # The best of several folds is not a strict estimate, whatever the split.
        statistic = "pooled" if figure.statistic == "pooled" else "mean"
        strict = figure.model_copy(update={"model": model, "split": split, "statistic": statistic})
        yield Claim(
            paper=settings.paper or manifest.name,
            config=manifest.name,
            **figure.model_dump(exclude={"value"}),
            published=figure.value,
            ours=ours,
            ci_low=low if figure.statistic == "mean" else math.nan,
            ci_high=high if figure.statistic == "mean" else math.nan,
            leaky=figure.split in leaky,
            strict_model=model,
            strict_split=split,
            strict=measured(scores, strict),
            verdict=verdict(figure.value, ours, low, high, stand_in, settings.margin),
        )
