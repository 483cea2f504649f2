"""The audit: is a score inflated? Each check is one function, and docs/audit.md has an entry for each."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import get_args

from stressbench.engine.plan import Plan
from stressbench.evaluation.checks import columns, copies, folds, proxy, skill, windows
from stressbench.runs.findings import Finding, Severity
from stressbench.runs.run import Run

PLAN_CHECKS: list[Callable[[Plan], Iterator[Finding]]] = [
    folds.subject_overlap,
    windows.window_overlap,
    copies.duplicate_rows,
    proxy.label_proxy,
    folds.steps_on_test_data,
    folds.missing_class,
    columns.duplicate_columns,
    columns.sentinel_values,
]
SCORE_CHECKS: list[Callable[[Run], Iterator[Finding]]] = [skill.no_skill, skill.time_confound]


def audit_plan(plan: Plan) -> list[Finding]:
    """What the data and the folds show, without any fit."""
    return gravest_first(finding for check in PLAN_CHECKS for finding in check(plan))


def audit_scores(run: Run) -> list[Finding]:
    return [finding for check in SCORE_CHECKS for finding in check(run)]


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: get_args(Severity).index(finding.severity))


def forbidden(findings: Iterable[Finding], fail_on: Collection[str]) -> list[str]:
    return [
        f"The audit found {finding.code}{f' on {finding.split!r}' if finding.split else ''}, which `fail_on` lists."
        for finding in findings
        if finding.code in fail_on
    ]
