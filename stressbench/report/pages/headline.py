"""The first screen of a run's page. No score from a leaky split appears on it."""

import math
from collections.abc import Iterable

from stressbench.components.splits.folds import Unit
from stressbench.errors import listed
from stressbench.evaluation.sentences import interval, p_value
from stressbench.evaluation.significance import ALPHA
from stressbench.evaluation.verdicts import leading_first
from stressbench.report.figures.scores import lead_over_others
from stressbench.report.figures.style import Chart
from stressbench.report.focus import Focus
from stressbench.report.pages.page import Answer, Note
from stressbench.report.table import number
from stressbench.runs.findings import Finding
from stressbench.runs.run import Run

MOST_FINDINGS = 5
_TESTED_ON: dict[Unit, str] = {
    "subject": "new people",
    "time": "held-out blocks of time",
    "copies": "held-out rows",
    "row": "held-out rows",
}


def first_screen(focus: Focus, chart: Chart | None) -> Answer:
    run, split = focus.run, focus.lead
    if not focus.models(split):
        return without_scores(run)
    if split in focus.leaky:
        detail = (
            "Every split is leaky: people, windows or copied rows lie on both sides. The scores below, marked †, "
            "cannot be claimed for anyone new. `stressbench audit` runs a strict version of each split."
        )
        return Answer("This run gives no estimate for new people", detail=detail, findings=_audit(run))
    best, *rivals = focus.models(split)
    own, unit = focus.scores(split).loc[best], run.manifest.splits[split].unit
    measure = f"{'pooled ' * math.isnan(own['mean'])}{focus.metric}"
    spread = "no interval" if math.isnan(own["ci_low"]) else interval(own["ci_low"], own["ci_high"])
    caveats = f" The best of {len(rivals) + 1} models on these folds, which flatters it a little." * bool(rivals)
    if unit != "subject":
        caveats += " It holds for new people only if no one has rows on both sides of the split."
    erring = {finding.split for finding in run.findings if finding.severity == "error"}
    return Answer(
        f"{best} on {_TESTED_ON[unit]}",
        number(own["score"]),
        f"{measure}, {spread}, on the split {split}.{caveats}",
        _against_others(focus, best, rivals[:1]),
        chart,
        "Audit"
        + ": its errors concern other splits, not the score above" * (bool(erring) and not {None, split} & erring),
        _audit(run),
    )


def without_scores(run: Run) -> Answer:
    return Answer("No model gave a score", findings=_audit(run))


def _against_others(focus: Focus, best: str, runner_up: list[str]) -> list[Note]:
    scores, pairs = focus.scores(focus.lead), focus.run.comparisons
    leads = lead_over_others(pairs[pairs["split"] == focus.lead], best)
    notes = []
    for other in (model for model in [*scores.index[scores["baseline"]], *runner_up] if model in leads.index):
        lead, is_baseline = leads.loc[other], other not in runner_up
        whom = f"the {other} baseline" if is_baseline else f"the runner-up, {other}"
        if not lead["p_holm"] < ALPHA:
            tone, label = "warning" if is_baseline else "info", f"Not shown to beat {whom}"
        else:
            tone, label = ("good", f"Beats {whom}") if lead["difference"] > 0 else ("error", f"Worse than {whom}")
        test = lead["test"].replace("none", "not tested") if math.isnan(lead["p_holm"]) else p_value(lead["p_holm"])
        notes.append(Note(tone, label, f"({number(scores.loc[other, 'score'])}; {test})".replace(" = ", "\xa0=\xa0")))
    return notes


def _audit(run: Run) -> list[Note]:
    # What else is found on a leaky split quotes its scores.
    notes = audit_notes(run, [f for f in run.findings if f.is_leak or f.split not in run.leaky_splits])
    shown = notes[:MOST_FINDINGS]
    if len(shown) < len(audit_notes(run, run.findings)):
        shown.append(Note("info", "There is more", "under Audit, below."))
    return shown or [Note("good", "Nothing found.", "No check saw leakage or a confound.")]


def audit_notes(run: Run, findings: Iterable[Finding]) -> list[Note]:
    return [Note("error", "Problem.", problem) for problem in run.problems] + finding_notes(run, findings)


def finding_notes(run: Run, findings: Iterable[Finding]) -> list[Note]:
    """The same code on many splits, as in a sweep, is spelt out once, for the split that leads."""
    order = [None, *leading_first(run.manifest, run.leaky_splits)]
    alike: dict[tuple[object, ...], list[Finding]] = {}
    for finding in findings:
        key = (finding.severity, finding.code, finding.split is None and finding.message)
        alike.setdefault(key, []).append(finding)
    notes = []
    for first, *others in (sorted(own, key=lambda finding: order.index(finding.split)) for own in alike.values()):
        label = f"{first.severity.capitalize()}: {first.code}{f' on {first.split}' * bool(first.split)}."
        also = f" Also on {listed(other.split for other in others)}." * bool(others)
        notes.append(Note(first.severity, label, first.message + also))
    return notes
