"""The headline's two doubts, as findings that `fail_on` can name."""

from collections.abc import Iterator

from stressbench.engine.results import Results
from stressbench.evaluation.checks import Check, checks
from stressbench.evaluation.records import Finding, Verdict
from stressbench.evaluation.sentences import with_interval


@checks.register("no-skill")
class NoSkill(Check):
    """The best model is not shown to do better than chance."""

    def after_scoring(self, results: Results, verdict: Verdict) -> Iterator[Finding]:
        if not verdict.headlines[0].skill:
            best = verdict.ranking[0]
            message = (
                f"The best model, {best.model}, does not clearly beat the majority class: it scores {best.measure} "
                f"{with_interval(best.value, best.ci_low, best.ci_high)}. Try other features or more people; "
                "claim no detection from this."
            )
            yield self.finding("warning", message, verdict.split)


@checks.register("time-confound")
class TimeConfound(Check):
    """A clock has skill, and the best model is not shown to beat it."""

    def after_scoring(self, results: Results, verdict: Verdict) -> Iterator[Finding]:
        if "time_only" in verdict.headlines[0].confounds:
            best, clock = verdict.ranking[0], verdict.scores["time_only"]
            message = (
                f"Elapsed time alone scores {best.measure} {clock.value:z.3f}, against {best.value:z.3f} for the "
                f"best model, {best.model}. Any signal that drifts can pass for stress. Vary the order of "
                "conditions between people, or report `time_only` too."
            )
            yield self.finding("warning", message, verdict.split)
