"""The page of `reproduce`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from stressbench.evaluation.records import Claim
from stressbench.report.figures.across_runs import claim_charts
from stressbench.report.pages.headline import finding_notes
from stressbench.report.pages.page import Answer, Chapter, Note, Page
from stressbench.report.provenance import provenance
from stressbench.report.reproduction_tables import claim_name, claims_table, strict_protocol
from stressbench.report.table import number
from stressbench.runs.run import Run


def reproduction_report(claims: Sequence[Claim], runs: Mapping[str, Run], problems: Sequence[str]) -> Page:
    by_config = {config: list(own) for config, own in groupby(claims, lambda claim: claim.config)}
    simulated = [config for config in by_config if runs[config].manifest.dataset.about.simulated]
    sections = [Chapter("Published, reproduced and strict", charts=list(claim_charts(claims, simulated)))]
    for config, own in by_config.items():
        table, facts = claims_table(own), provenance(runs[config])
        # The section's heading has the paper and the config.
        table = replace(table, header=table.header[2:], rows=[row[2:] for row in table.rows], text_columns=1)
        sections.append(
            Chapter(
                config,
                [" ".join([f"{own[0].paper.removesuffix('.')}.", *dict.fromkeys(map(strict_protocol, own))])],
                notes=finding_notes(runs[config], (f for f in runs[config].findings if f.severity != "info")),
                tables=[table],
                facts={name: facts[name] for name in ("Data", "Seed", "Versions", "Inputs hash")},
            )
        )
    verdicts = Counter(claim.verdict for claim in claims)
    answer = Answer(
        "What the papers' figures become under a strict protocol",
        detail=f"Of {len(claims)} published figures: {', '.join(f'{n} {word}' for word, n in verdicts.most_common())}.",
        notes=[_first_claim(own[0]) for own in by_config.values()],
        findings_heading="Problems",
        findings=[Note("error", "Problem.", problem) for problem in problems],
    )
    subtitle = f"{len(by_config)} config{'s' if len(by_config) > 1 else ''}, each with its own folder and report"
    return Page("Reproduction", subtitle, len(simulated) == len(by_config), answer, sections)


def _first_claim(claim: Claim) -> Note:
    strict = f"strict {number(claim.strict)}" if claim.strict_split else "no strict estimate"
    ours = f"{number(claim.ours)} by the paper's{' leaky' if claim.leaky else ''} protocol"
    text = f"{claim_name(claim, claim, short=False)}: {strict}; {ours}; published {number(claim.published)}"
    tone = "warning" if claim.leaky or claim.verdict == "not reproduced" else "info"
    return Note(tone, f"{claim.config} ({claim.paper}).", f"{text} ({claim.verdict}).")
