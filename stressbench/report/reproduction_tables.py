"""Published figures beside ours, for the terminal and as a page."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby

from stressbench import __version__
from stressbench.evaluation.records import Claim, Finding
from stressbench.evaluation.reproduction import CLOSE_ENOUGH
from stressbench.report.table import UNDEFINED, Table, escape_markdown, number

TITLE = "Published figures beside ours"
NUMBERS = ["published", "ours", "95% interval", "strict", "verdict"]
LEGEND = [
    "Ours follows the paper's protocol. † marks a leaky split: people, windows or copied rows lie on both sides.",
    f"Reproduced: the published figure lies in our interval, or within {CLOSE_ENOUGH:g} of ours, and the whole "
    "interval lies within the config's margin of it, by default 0.05. Inconclusive: the interval is too wide for that.",
]

#: What the audit found, by config.
Findings = Mapping[str, Sequence[Finding]]


def reproduction_table(claims: Sequence[Claim], findings: Findings) -> Table:
    """The table at the width of a terminal: each config heads its claims."""
    rows, notes = [], []
    for config, grouped in groupby(claims, lambda claim: claim.config):
        own = list(grouped)
        rows.append([config, *[""] * len(NUMBERS)])
        rows += [[f" {claim_name(claim, own[0], short=True)}", *_numbers(claim)] for claim in own]
        codes = ", ".join(dict.fromkeys(finding.code for finding in _grave(findings[config])))
        notes.append(f"{config} ({own[0].paper}). Audit: {codes or 'nothing found'}.")
    return Table(TITLE, ["claim", *NUMBERS], rows, 1, ["Accuracy, unless named. " + " ".join(LEGEND), *notes])


def claims_table(claims: Sequence[Claim]) -> Table:
    first = {claim.config: claim for claim in reversed(claims)}
    rows = [
        [claim.paper, claim.config, claim_name(claim, first[claim.config], short=False), *_numbers(claim)]
        for claim in claims
    ]
    return Table(TITLE, ["paper", "config", "claim", *NUMBERS], rows, 3, LEGEND)


def reproduction_page(claims: Sequence[Claim], findings: Findings, problems: Sequence[str]) -> str:
    sections = []
    for config, grouped in groupby(claims, lambda claim: claim.config):
        own = list(grouped)
        lines = [*dict.fromkeys(map(strict_protocol, own)), *map(_finding, _grave(findings[config]))]
        sections += [f"### {escape_markdown(config)}", _bullets(lines)]
    parts = [
        "# Reproduction",
        f"Written by `stressbench reproduce`, version {__version__}.",
        claims_table(claims).markdown().rstrip(),
        *(["## Problems", _bullets(problems)] if problems else []),
        "## Strict protocols and the audit's findings",
        *sections,
    ]
    return "\n\n".join(parts) + "\n"


def claim_name(claim: Claim, first: Claim, short: bool) -> str:
    words = [
        claim.model,
        None if short and claim.metric == "accuracy" else claim.metric,
        None if claim.split == first.split else claim.split,
        None if claim.statistic == "mean" else claim.statistic,
    ]
    return ", ".join(filter(None, words))


def _numbers(claim: Claim) -> list[str]:
    interval = UNDEFINED if math.isnan(claim.ci_low) else f"{number(claim.ci_low)}–{number(claim.ci_high)}"
    ours = ("†" if claim.leaky else "") + number(claim.ours)
    return [number(claim.published), ours, interval, number(claim.strict), claim.verdict]


def strict_protocol(claim: Claim) -> str:
    if claim.strict_split is None:
        return "Strict: none, since the split is leaky."
    if claim.strict_model == claim.model:
        return f"Strict: the same model on the split {claim.strict_split!r}."
    return f"Strict, for {claim.model!r}: the model {claim.strict_model!r} on the split {claim.strict_split!r}."


def _grave(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity != "info"]


def _finding(finding: Finding) -> str:
    where = f" on {finding.split!r}" if finding.split else ""
    return f"{finding.severity.capitalize()}, {finding.code}{where}: {finding.message}"


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {escape_markdown(line)}" for line in lines)
