"""Checks of the best model against what can be had without reading any signal."""

from collections.abc import Iterator

from stressbench.components.metrics import metrics
from stressbench.evaluation.sentences import with_interval
from stressbench.evaluation.significance import ALPHA
from stressbench.evaluation.summary import ScoredSplit, best_model, scored_splits
from stressbench.evaluation.uncertainty import Estimate
from stressbench.runs.findings import Finding
from stressbench.runs.run import Run

# The clock does about as well when it has this share of the best model's lead over the majority class.
ABOUT_AS_WELL = 0.8


def no_skill(run: Run) -> Iterator[Finding]:
    for scored, best in _leaders(run):
        own, majority = scored.score(best), _majority(scored)
        found = scored.uncertainty.compare(own, majority, scored.metric)
        if found.difference <= 0 or found.p >= ALPHA:
            advice = "Try other features or more people" if found.difference <= 0 else "More data may settle it"
            message = (
                f"The best model, {best}, does not {'clearly ' * (found.difference > 0)}beat the majority class: "
                f"{scored.measure} {own.mean:z.3f} against {majority.mean:z.3f}, a difference of "
                f"{with_interval(*found[:3])}. {advice}; claim no detection from this."
            )
            yield Finding("no-skill", "warning", scored.split, message)


def time_confound(run: Run) -> Iterator[Finding]:
    for scored, best in _leaders(run):
        if "time_only" not in scored.models:
            continue
        own, clock, majority = scored.score(best), scored.score("time_only"), _majority(scored)
        lead = scored.uncertainty.compare(clock, majority, scored.metric)
        # One-sided, since only a clock that beats the majority class matters.
        clock_has_skill = lead.difference > 0 and not lead.p / 2 >= ALPHA
        if clock_has_skill and lead.difference >= ABOUT_AS_WELL * (own.mean - majority.mean):
            message = (
                f"Elapsed time alone scores {scored.measure} {clock.mean:z.3f}, against {own.mean:z.3f} for the "
                f"best model, {best}, and {majority.mean:z.3f} for the majority class. Any signal that drifts can "
                "pass for stress. Vary the order of conditions between people, or report `time_only` too."
            )
            yield Finding("time-confound", "warning", scored.split, message)


def _leaders(run: Run) -> Iterator[tuple[ScoredSplit, str]]:
    for scored in scored_splits(run, metrics.parse(run.manifest.metrics[0])):
        if best := best_model(run, scored.split):
            yield scored, best


def _majority(scored: ScoredSplit) -> Estimate:
    """The `majority` baseline, or the whole table's largest class where that scores higher."""
    constant = scored.largest_class()
    fitted = scored.score("majority") if "majority" in scored.models else constant
    return constant if constant.mean > fitted.mean else fitted
