"""The audit. Every module here is searched for checks, and docs/audit.md has an entry for each."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from stressbench.config.experiment import checks
from stressbench.engine.plan import Plan
from stressbench.engine.results import Results
from stressbench.evaluation.records import Finding, Leak, Severity, Verdict
from stressbench.registry import Registered

__all__ = ["Check", "checks"]


class Check(Registered):
    """One way in which a score can mislead. It implements either method, and its name is its findings' code."""

    def before_fitting(self, plan: Plan) -> Iterable[Finding]:
        """What the data and the folds show."""
        return ()

    def after_scoring(self, results: Results, verdict: Verdict) -> Iterable[Finding]:
        """What the predictions show, on a split where a model of the user's has a score."""
        return ()

    def finding(self, severity: Severity, message: str, split: str | None = None, leak: Leak | None = None) -> Finding:
        """With a `leak`, the split counts as leaky."""
        return Finding(self.type, severity, split, message, leak)


def audit_plan(plan: Plan) -> list[Finding]:
    return list(gravest_first(finding for check in checks.in_order() for finding in check().before_fitting(plan)))


def audit_verdicts(results: Results, verdicts: Sequence[Verdict]) -> Iterator[Finding]:
    for check in checks.in_order():
        for verdict in verdicts:
            yield from check().after_scoring(results, verdict) if verdict.ranking else ()


def gravest_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity)))
