"""The headline's doubts, as findings that `fail_on` can name."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from stressbench.components.metrics.classes import class_scores
from stressbench.engine.results import Results
from stressbench.errors import listed
from stressbench.evaluation.checks import Check, checks
from stressbench.evaluation.records import Finding, Verdict
from stressbench.evaluation.sentences import skill_evidence

# A class counts as missed where its recall is below this share of what guessing evenly would give.
MISSED = 0.5
MOST_COLUMNS_NAMED = 4


@checks.register("no-skill")
class NoSkill(Check):
    """The best model is not shown to do better than chance."""

    def after_scoring(self, results: Results, verdict: Verdict) -> Iterator[Finding]:
        if not verdict.headlines[0].skill:
            message = (
                f"The best model, {verdict.models[0]}, is not shown to do better than chance "
                f"({skill_evidence(verdict.skills[0])}). Try other features or more people; "
                "claim no detection from this."
            )
            yield self.finding("warning", message, verdict.split)


@checks.register("missed-class")
class MissedClass(Check):
    """The best model has skill, but seldom names one of the classes."""

    def after_scoring(self, results: Results, verdict: Verdict) -> Iterator[Finding]:
        if results.manifest.target.is_ordered:
            return
        model, classes = verdict.models[0], results.manifest.dataset.classes
        recalls = class_scores(results.held_out[model, verdict.split].answers.counts, "recall")
        if verdict.headlines[0].skill and np.nanmin(recalls) < MISSED / len(classes):
            message = (
                f"{model} finds only {np.nanmin(recalls):.0%} of the rows of {str(classes[np.nanargmin(recalls)])!r}, "
                "although it ranks the rows better than chance. To let its decisions allow for a rare class, write "
                "`class_weight: balanced`, or `preprocess: {balance: oversample}`."
            )
            yield self.finding("warning", message, verdict.split)


class Confound(Check):
    baseline: ClassVar[str]
    reads: ClassVar[str]
    advice: ClassVar[str]
    names_columns: ClassVar[bool] = True

    def after_scoring(self, results: Results, verdict: Verdict) -> Iterator[Finding]:
        if self.baseline in verdict.headlines[0].confounds:
            best, rival = verdict.ranking[0], verdict.scores[self.baseline]
            columns = results.manifest.models[self.baseline].reads
            named = f" ({listed(columns, MOST_COLUMNS_NAMED)})" if columns and self.names_columns else ""
            message = (
                f"{self.reads}{named} alone can score {best.measure} {rival.value:z.3f}, "
                f"against {best.value:z.3f} for the best model, {best.model}. {self.advice}"
            )
            yield self.finding("warning", message, verdict.split)


@checks.register("time-confound")
class TimeConfound(Confound):
    """A clock has skill, and the best model is not shown to beat it."""

    baseline, reads = "time_only", "A clock"
    names_columns = False
    advice = "Any signal that drifts can pass for stress. Vary the order and the hour of conditions between people."


@checks.register("quality-confound")
class QualityConfound(Confound):
    """Gaps and signal quality have skill, and the best model is not shown to beat them."""

    baseline, reads = "quality_only", "Gaps and signal quality"
    advice = "The model may detect movement or a loose sensor. Compare conditions that are recorded equally well."


@checks.register("covariate-confound")
class CovariateConfound(Confound):
    """The covariates have skill, and the best model is not shown to beat them."""

    baseline, reads = "covariates_only", "The covariates"
    advice = (
        "The model may tell groups apart, and not states. Test on new groups with a split's `by`, or list the real "
        "`covariates` if these are not."
    )


@checks.register("context-confound")
class ContextConfound(Confound):
    """Time, signal quality and covariates together have skill, and the best model is not shown to beat them."""

    baseline, reads = "context_only", "Time, signal quality and the covariates"
    names_columns = False
    advice = "The model beats each, but may only add them up. Balance the conditions across them."
