"""What `run`, `audit` and `compare` print: scores, then verdicts, then findings."""

import textwrap
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from stressbench.cli import terminal
from stressbench.components.models.baselines import BASELINES
from stressbench.errors import listed
from stressbench.evaluation.across_runs import Comparison
from stressbench.evaluation.inflation import inflation_sentences
from stressbench.evaluation.verdicts import verdicts
from stressbench.report import run_tables
from stressbench.report.comparison_tables import LEAKY_NOTE, comparison_tables, marked
from stressbench.report.explanation_tables import explanation_tables
from stressbench.report.table import Table
from stressbench.runs.findings import Finding
from stressbench.runs.report_files import PAGE
from stressbench.runs.run import Run

MOST_ROWS = 60
MOST_MODELS = 15
MOST_VERDICTS = 6
MOST_SENTENCES = 6
_STYLES = {"error": "red", "warning": "yellow", "info": "dim"}


def show_run(run: Run) -> None:
    if run.has_scores:
        others = (
            run_tables.published_table,
            run_tables.training_table,
            run_tables.choices_table,
            run_tables.chance_table,
        )
        _show_tables([run_tables.scores_table(run, MOST_MODELS), *(make(run) for make in others)])
        _show_tables(explanation_tables(run).values())
        _show_verdicts(run)
    _show_findings(run.findings)
    _show_ending(run)


def show_explained(run: Run) -> None:
    _show_tables(explanation_tables(run).values())
    show_where(run.folder)


def show_audit(run: Run) -> None:
    _show_findings(run.findings)
    if run.has_scores:
        first = run_tables.inflation_table(run) if len(run.inflation) else run_tables.scores_table(run, MOST_MODELS)
        _show_tables([first, run_tables.chance_table(run)])
        for sentence in inflation_sentences(run) or ["No split is leaky, so there is no inflation to measure."]:
            terminal.out.print(sentence)
        terminal.out.print()
    _show_ending(run)


def show_comparison(comparison: Comparison) -> None:
    _show_tables(comparison_tables(comparison).values())
    terminal.out.print("In words", style="bold")
    pairs = comparison.pairs.assign(has_baseline=lambda pairs: pairs["model_b"].isin(BASELINES))
    sentences = pairs.sort_values(["leaky", "has_baseline", "p"])["sentence"]
    for sentence in sentences[:MOST_SENTENCES]:
        _show_indented(sentence)
    if len(sentences) > MOST_SENTENCES:
        terminal.out.print(f"comparisons.csv has a sentence for all {len(sentences):,} pairs.", style="dim")


def _show_tables(tables: Iterable[Table]) -> None:
    """A long table is shown in part."""
    is_mark_explained = False
    for table in (table for table in tables if table.rows):
        notes = [note for note in table.notes if note != LEAKY_NOTE or not is_mark_explained]
        is_mark_explained |= LEAKY_NOTE in notes
        if len(table.rows) > MOST_ROWS:
            notes.insert(0, f"The first {MOST_ROWS} of {len(table.rows):,} rows. The saved tables have all.")
        terminal.show_table(replace(table, rows=table.rows[:MOST_ROWS], notes=notes))


def _show_verdicts(run: Run) -> None:
    found = verdicts(run)
    has_clean = any(not verdict.leaky for verdict in found)
    for verdict in found[:MOST_VERDICTS]:
        terminal.out.print(f"Verdict on {marked(verdict.split, verdict.leaky)}", style="bold")
        for sentence in [verdict.headline, *([] if verdict.leaky and has_clean else verdict.comparisons)]:
            _show_indented(sentence)
        terminal.out.print()


def _show_findings(findings: list[Finding]) -> None:
    """The same code on many splits, as in a sweep, is spelt out once."""
    terminal.out.print("Audit" if findings else "The audit found nothing.", style="bold")
    alike: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        alike.setdefault((finding.severity, finding.code), []).append(finding)
    for (severity, code), own in alike.items():
        first, *others = own
        splits = [other.split for other in others if other.split]
        place = f" on {first.split}" * bool(first.split) + f" (also on {listed(splits)})" * bool(splits)
        terminal.out.print(f"{severity}: {code}{place}", style=_STYLES[severity])
        for finding in [first, *(other for other in others if not other.split)]:
            _show_indented(finding.message, bullet=" ")
    terminal.out.print()


def _show_indented(text: str, bullet: str = "-") -> None:
    lines = textwrap.wrap(
        text, terminal.out.width, initial_indent=f"{bullet} ", subsequent_indent="  ", break_on_hyphens=False
    )
    terminal.out.print("\n".join(lines), soft_wrap=True)


def show_where(folder: Path) -> None:
    folder = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    terminal.out.print(f"Results are in {folder}", soft_wrap=True)
    show_report(folder)


def show_report(folder: Path) -> None:
    if (folder / PAGE).is_file():
        terminal.out.print(f"The report is {folder / PAGE}", soft_wrap=True)


def _show_ending(run: Run) -> None:
    show_where(run.folder)
    for problem in run.problems:
        terminal.show_problem(problem)
