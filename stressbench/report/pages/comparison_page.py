"""The page of `compare`."""

from collections.abc import Sequence
from dataclasses import replace

from stressbench.components.models.baselines import BASELINES
from stressbench.evaluation.across_runs import Comparison
from stressbench.evaluation.sentences import with_interval
from stressbench.evaluation.significance import ALPHA
from stressbench.report.comparison_tables import LEAKY_MARK, comparison_tables
from stressbench.report.figures.across_runs import (
    clean_first,
    family_charts,
    rank_chart,
    ranked_scores,
    run_score_charts,
)
from stressbench.report.methods import cited, tests_used
from stressbench.report.pages.headline import finding_notes
from stressbench.report.pages.page import Answer, Note, Page, Section
from stressbench.runs.run import Run

MOST_SENTENCES = 12


def comparison_page(comparison: Comparison, runs: Sequence[Run]) -> Page:
    tables, ranking = comparison_tables(comparison), comparison.ranking
    scores = tables.pop("scores")
    named = dict(zip(comparison.scores["run"].unique(), runs, strict=True))
    audit = [
        Note(note.tone, f"{name}. {note.label}", note.text)
        for name, run in named.items()
        for note in finding_notes(run, run.findings)
    ]
    ranked = "Models were ranked across datasets by Friedman's test, with Nemenyi's critical difference (Demšar 2006)."
    method = list(filter(None, [tests_used(comparison.pairs["test"]), ranked * bool(ranking)]))
    sources = dict.fromkeys(f"{a.name}: {a.citation}" for run in runs if (a := run.manifest.dataset.about).citation)
    simulated = [about.name for run in runs if (about := run.manifest.dataset.about).simulated]
    ranks = [rank_chart(ranking).mark_simulated(bool(simulated))] if ranking else []
    # A diagram that rests on leaky splits does not lead.
    leading, later = ([], ranks) if ranking and ranking.leaky else (ranks, [])
    sections = [
        Section(
            "Differences",
            [ranking.sentence] if ranking else [],
            [*family_charts(comparison, simulated), *later],
            sorted(tables.values(), key=lambda table: any(note.startswith(LEAKY_MARK) for note in table.notes)),
        ),
        Section("In words", notes=_sentences(comparison)),
        Section("Scores", charts=list(run_score_charts(comparison, simulated)), tables=[scores]),
        Section("Audit", notes=audit),
        Section(
            "Methods and provenance",
            [*method, "Each run's folder has its config, and its own report has its methods."],
            references=[*sources, *cited(method)],
            facts={f"Run {place}": _origin(name, run) for place, (name, run) in enumerate(named.items(), 1)},
        ),
    ]
    subtitle = f"{len(runs)} run{'s' * (len(runs) > 1)}, by {comparison.scores['metric'].iloc[0]}"
    subtitle += f" · {len(simulated)} on simulated data" * (0 < len(simulated) < len(runs))
    answer = replace(_answer(comparison, named), chart=next(iter(leading), None))
    return Page("Comparison", subtitle, len(simulated) == len(runs), answer, sections)


def _origin(name: str, run: Run) -> str:
    manifest = run.manifest
    return (
        f"{name}: {manifest.dataset.about.name}, seed {manifest.seed}, stressbench "
        f"{manifest.versions['stressbench']}, {manifest.started:%Y-%m-%d}, inputs {manifest.inputs_hash[:12]}"
    )


def _answer(comparison: Comparison, runs: dict[str, Run]) -> Answer:
    scores, notes = ranked_scores(comparison), []
    for name, run in runs.items():
        own = scores[(scores["run"] == name) & ~scores["leaky"] & ~scores["baseline"]]
        if own.empty:
            notes.append(Note("error", f"{name}:", "no score on a clean split, so no estimate for new people."))
            continue
        best = own.iloc[0]
        score = with_interval(best["score"], best["ci_low"], best["ci_high"])
        grave = dict.fromkeys(f.code for f in run.findings if f.severity != "info" and f.split in (None, best["split"]))
        text = f"{best['model']}, {best['metric']} {score} on {best['split']}; {best['dataset']}."
        notes.append(
            Note("warning" if grave else "info", f"{name}:", text + f" Audit: {', '.join(grave)}." * bool(grave))
        )
    clean = comparison.pairs[~comparison.pairs["leaky"].astype(bool)].dropna(subset="p_holm")
    detail = (
        f"On clean splits, {(clean['p_holm'] < ALPHA).sum():,} of {len(clean):,} tested pairs differ significantly."
    )
    return Answer("The best model of each run", detail=detail * bool(len(clean)), notes=notes)


def _sentences(comparison: Comparison) -> list[Note]:
    """Pairs of the users' own models come before those with a baseline."""
    rows = [row for pairs in clean_first(comparison) for row in pairs.itertuples()]
    rows.sort(key=lambda row: (row.leaky, row.model_b in BASELINES))
    return [Note("info", f"{row.dataset}, {row.split}:", row.sentence) for row in rows[:MOST_SENTENCES]]
