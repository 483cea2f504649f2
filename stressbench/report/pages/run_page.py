"""The page of a run."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from stressbench.report import run_tables as tables
from stressbench.report.comparison_tables import comparison_table
from stressbench.report.explanation_tables import explanation_tables
from stressbench.report.figures import features, predictions, scores, training
from stressbench.report.figures.data import data_charts
from stressbench.report.figures.style import Chart
from stressbench.report.focus import Focus
from stressbench.report.methods import methods
from stressbench.report.pages.headline import audit_notes, first_screen, without_scores
from stressbench.report.pages.page import Answer, Note, Page, Section
from stressbench.report.provenance import compact_config, provenance
from stressbench.runs.run import EXPLANATIONS, IMPORTANCE, Run

MOST_MODELS_IN_A_TABLE = 16
MOST_WARNINGS = 20


def run_page(run: Run) -> Page:
    data = run.manifest.dataset
    sizes = [(len(data.subjects or ()), "subjects"), (data.n_rows, "rows"), (len(data.features), "features")]
    counted = [f"{count:,} {noun if count > 1 else noun[:-1]}" for count, noun in sizes if count]
    subtitle = " · ".join([data.about.name, *counted, f"{len(data.classes)} classes of {data.target}"])
    if not run.has_scores:
        answer = without_scores(run)
        return Page(run.name, subtitle, data.about.simulated, answer, [_audit(run, answer), _provenance(run)])
    focus = Focus(run)
    by_split = list(scores.score_charts(focus))
    answer = first_screen(focus, by_split[0])
    paragraphs, references = methods(focus)
    sections = [
        _scores(focus, [chart for chart in by_split if chart is not answer.chart]),
        _errors(focus),
        _training(focus),
        _features(focus),
        _explanations(focus),
        Section("Data", _data_notes(run), list(data_charts(run)), [tables.quality_table(run)]),
        _audit(run, answer),
        Section("Methods", paragraphs, references=references),
        _provenance(run),
    ]
    page = Page(run.name, subtitle, data.about.simulated, answer, sections)
    for chart in page.charts:
        chart.mark_simulated(page.simulated)
    return page


def _drawn(focus: Focus, *makers: Callable[[Focus], Iterator[Chart]]) -> list[Chart]:
    return [chart for make in makers for chart in make(focus)]


def _scores(focus: Focus, by_split: list[Chart]) -> Section:
    run, pairs = focus.run, focus.run.comparisons
    best = pairs["split"].map({split: focus.scores(split).index[0] for split in focus.splits})
    with_best = pairs[(pairs["model_a"] == best) | (pairs["model_b"] == best)]
    derived = _drawn(focus, scores.leak_charts, scores.difference_charts, scores.subject_charts)
    return Section(
        "Scores",
        charts=by_split + derived if focus.lead in focus.leaky else derived + by_split,
        tables=[
            tables.scores_table(run, MOST_MODELS_IN_A_TABLE),
            comparison_table(with_best, "Each split's best model against the others"),
            *(make(run) for make in (tables.inflation_table, tables.chance_table, tables.published_table)),
        ],
    )


def _errors(focus: Focus) -> Section:
    makers = predictions.confusion_charts, predictions.roc_charts, predictions.calibration_charts
    by_class = tables.per_class_table(focus.run)
    examined = [(focus.name(split), model) for model, split in predictions.examined(focus)]
    rows = [row for place in examined for row in by_class.rows if (row[0], row[1]) == place]
    charts = _drawn(focus, *makers, predictions.recording_charts)
    return Section("Predictions", charts=charts, tables=[replace(by_class, rows=rows)])


def _training(focus: Focus) -> Section:
    makers = training.overfitting_charts, training.search_charts, training.sweep_charts, training.epoch_charts
    return Section(
        "Training",
        charts=_drawn(focus, *makers, training.timing_charts),
        tables=[make(focus.run) for make in (tables.training_table, tables.choices_table, tables.timing_table)],
    )


def _features(focus: Focus) -> Section:
    listings = {}
    if (circuits := focus.detail("circuit")) is not None:
        first = circuits.iloc[0]
        listings[f"The circuit of {first['model']}, on {first['qubits']} qubits"] = first["drawing"]
    importance = [table for name, table in explanation_tables(focus.run).items() if name == IMPORTANCE]
    charts = _drawn(focus, features.importance_charts, features.ranking_charts, features.kernel_charts)
    return Section("Features", charts=charts, tables=importance, listings=listings)


def _explanations(focus: Focus) -> Section:
    examples = [table for name, table in explanation_tables(focus.run).items() if name == EXPLANATIONS]
    return Section("Explanations", charts=_drawn(focus, features.explanation_charts), tables=examples)


def _data_notes(run: Run) -> list[str]:
    columns = [f"{name} ({reason})" for name, reason in run.manifest.dataset.left_out.items()]
    more = f" and {len(columns) - 12:,} more" * (len(columns) > 12)
    unused = f"Not used as features: {', '.join(columns[:12])}{more}." * bool(columns)
    return list(filter(None, [" ".join(run.manifest.dataset.notes), unused]))


def _audit(run: Run, answer: Answer) -> Section:
    """Only where there is more to say than the first screen holds."""
    notes = audit_notes(run, run.findings)
    warnings = [Note("warning", "Warning.", warning) for warning in run.manifest.warnings[:MOST_WARNINGS]]
    return Section("Audit", notes=notes * (notes != answer.findings) + warnings)


def _provenance(run: Run) -> Section:
    how = "To run this again, use `stressbench run config.yaml` with the file in the run folder, printed below."
    return Section("Provenance", [how], facts=provenance(run), listings={"config.yaml": compact_config(run)})
