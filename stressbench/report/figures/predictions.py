"""Where the models go wrong: confusions, ROC and calibration curves, and one recording from start to end."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stressbench.arrays import Mask, Vector
from stressbench.components.metrics.classes import RocAuc
from stressbench.report.figures.canvas import MOST_SERIES, Grid, Legend, NamedRows, Plot, keys_for
from stressbench.report.figures.style import BLUE, GREY, RED, Chart
from stressbench.report.marks import among, caveat, split_name
from stressbench.runs.run import Run
from stressbench.targets.answers import Answers

MOST_MODELS = 3
MOST_CLASSES = 12
CURVE_POINTS = 150
CALIBRATION_BINS = 10
FEWEST_ROWS_IN_A_BIN = 5
TIME_SLOTS = 400


class _Curve(NamedTuple):
    label: object
    answers: Answers
    scores: Vector
    positive: int


def examined(run: Run) -> list[tuple[str, str]]:
    """The best models of the leading split, and the best of a leaky one for contrast."""
    leading = [(model, run.lead.split) for model in run.varied_models[:MOST_MODELS]]
    leaky = [(model, own.split) for own in run.evaluation.leaky[:1] for model in own.models[:1]]
    return list(dict.fromkeys(leading + leaky))


def confusion_charts(run: Run) -> Iterator[Chart]:
    data = run.manifest.dataset
    shown = np.sort(np.argsort(np.negative(data.class_counts), kind="stable")[:MOST_CLASSES])
    for position, (model, split) in enumerate(examined(run), 1):
        counts = run.held_out[model, split].answers.counts
        shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[np.ix_(shown, shown)]
        has_room = len(shown) <= 5
        cells = [
            [f"{shares[i, j]:.0%}" + (f"\n{counts[a, b]:,.0f}" if has_room else "") for j, b in enumerate(shown)]
            for i, a in enumerate(shown)
        ]
        yield Grid([data.classes[code] for code in shown], "predicted class (rows: true class)", shares, cells).chart(
            f"confusion_{position}",
            f"Confusion matrix of {model} on {split_name(run, split)}",
            f"Each true class's held-out rows, by predicted class, pooled over folds."
            f"{among(len(shown), len(data.classes), 'classes')}{caveat(run, split)}",
        )


def roc_charts(run: Run) -> Iterator[Chart]:
    classes, split = run.manifest.dataset.classes, run.lead.split
    ranked = [
        (model, answers, answers.scores)
        for model in run.lead.models
        if (answers := run.held_out[model, split].answers).scores is not None
    ]
    if not ranked:
        return
    model, answers, scores = ranked[0]
    if (positive := _detected(answers)) is None:
        subject = f"{model}: each class against the rest"
        curves = [_Curve(name, answers, scores[:, code], code) for code, name in enumerate(classes)]
    else:
        subject = f"Detecting {classes[positive]}"
        curves = [_Curve(name, own, values[:, positive], positive) for name, own, values in ranked]
    drawn = [curve for curve in curves if 0 < (curve.answers.true == curve.positive).mean() < 1][:MOST_SERIES]
    if not drawn:
        return
    areas = [RocAuc().score(replace(curve.answers, positive=curve.positive)) for curve in drawn]
    keys = keys_for(f"{curve.label} (AUC {area:.2f})" for curve, area in zip(drawn, areas, strict=True))
    canvas = _unit_square("false positive rate", "true positive rate", keys)
    for curve, key in zip(drawn, keys, strict=True):
        points = roc_points(curve.answers.true == curve.positive, curve.scores)
        canvas.dots(*points, key, linestyle="-", markevery=0.2, markersize=3.5)
    yield canvas.chart(
        "roc",
        f"ROC curves on {split_name(run, split)}",
        f"{subject}. Held-out rows are pooled, so an area can differ from the mean over folds."
        f"{among(len(drawn), len(curves), 'curves')}{caveat(run, split)}",
    )


def _detected(answers: Answers) -> int | None:
    return 1 if answers.positive is None and answers.n_classes == 2 else answers.positive


def roc_points(is_positive: Mask, scores: Vector) -> tuple[Vector, Vector]:
    """Points on the curve, at thresholds spread over the scores of both sides."""
    sides = np.sort(scores[~is_positive]), np.sort(scores[is_positive])
    spread = [side[np.linspace(0, len(side) - 1, CURVE_POINTS // 2).astype(int)] for side in sides]
    thresholds = np.unique(np.concatenate(spread))[::-1]
    false, true = (np.r_[0, 1 - np.searchsorted(side, thresholds) / len(side)] for side in sides)
    return false, true


def calibration_charts(run: Run) -> Iterator[Chart]:
    split = run.lead.split
    held_out = {model: run.held_out[model, split] for model in run.lead.models}
    curves = {
        model: points
        for model, own in held_out.items()
        if own.has_probabilities and len((points := calibration_points(own.answers))[0])
    }
    if not curves:
        return
    keys = keys_for(list(curves)[:4])
    positive = _detected(next(iter(held_out.values())).answers)
    event = "the predicted class" if positive is None else run.manifest.dataset.classes[positive]
    canvas = _unit_square(f"probability given to {event}", "share of rows where it was true", keys)
    for points, key in zip(curves.values(), keys, strict=False):
        canvas.dots(*points, key, linestyle="-", markersize=3.5)
    yield canvas.chart(
        "calibration",
        f"Calibration on {split_name(run, split)}",
        f"Probabilities that mean what they say lie on the diagonal. Bins are a tenth wide, and those with fewer "
        f"than {FEWEST_ROWS_IN_A_BIN} rows are left out.{among(len(keys), len(curves), 'models')}{caveat(run, split)}",
    )


def calibration_points(answers: Answers) -> tuple[Vector, Vector]:
    assert answers.scores is not None
    positive = _detected(answers)
    event = answers.predicted if positive is None else positive
    given = answers.scores[np.arange(len(answers.true)), event]
    bins = np.searchsorted(np.linspace(0, 1, CALIBRATION_BINS + 1)[1:-1], given)
    rows = np.bincount(bins)
    kept = rows >= FEWEST_ROWS_IN_A_BIN
    return np.bincount(bins, given)[kept] / rows[kept], np.bincount(bins, answers.true == event)[kept] / rows[kept]


def _unit_square(xlabel: str, ylabel: str, keys: list[Legend]) -> Plot:
    canvas = Plot(xlabel, ylabel, keys)
    canvas.axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--")
    canvas.axes.set(xlim=(0, 1), ylim=(0, 1))
    return canvas


def recording_charts(run: Run) -> Iterator[Chart]:
    split, data = run.lead.split, run.manifest.dataset
    for model in run.lead.models[:1]:
        held_out = run.held_out[model, split]
        held_out = held_out.take(held_out.repeat == held_out.repeat[0])
        whose = "The held-out rows"
        if held_out.subject is not None and data.subjects:
            codes, owners, sizes = np.unique(held_out.subject, return_inverse=True, return_counts=True)
            accuracy = np.bincount(owners, held_out.answers.true == held_out.answers.predicted) / sizes
            median = codes[np.argsort(accuracy, kind="stable")[len(codes) // 2]]
            held_out = held_out.take(held_out.subject == median)
            whose = f"Subject {data.subjects[median]}, whose accuracy is the median"
        if held_out.visit is not None:
            held_out = held_out.take(held_out.visit == held_out.visit[0])
            whose += ", on one visit"
        if held_out.time is None or np.ptp(held_out.time) == 0 or len(data.classes) > MOST_CLASSES:
            return
        yield _recording(held_out.time, held_out.answers, data.classes).chart(
            "recording",
            f"{model} along one recording, on {split_name(run, split)}",
            f"{whose}. Each mark is a predicted window; gaps have no held-out rows.{caveat(run, split)}",
        )


def time_unit(seconds: float) -> tuple[str, int]:
    """The name and the length of a unit that suits so long a time."""
    return next((pair for pair in [("days", 86400), ("h", 3600), ("min", 60)] if seconds > 4 * pair[1]), ("s", 1))


def _recording(seconds: Vector, answers: Answers, classes: Sequence[object]) -> NamedRows:
    since = seconds - seconds.min()
    unit, length = time_unit(since.max())
    # Windows closer than a line's width are drawn once.
    slots, slot = np.round(since / since.max() * TIME_SLOTS), since.max() / length / TIME_SLOTS
    keys = [
        Legend("true class", "#c5ccd6", "s"),
        Legend("predicted rightly", BLUE, "|"),
        Legend("predicted wrongly", RED, "|"),
    ]
    canvas = NamedRows(classes, f"time from the first window ({unit})", keys, pitch=max(120 / len(classes), 24))
    is_right = answers.true == answers.predicted
    layers = [(answers.true, np.ones_like(is_right), 0.4), (answers.predicted, is_right, 0.2)]
    for key, (labels, chosen, reach) in zip(keys, [*layers, (answers.predicted, ~is_right, 0.2)], strict=True):
        x, y = np.unique([slots[chosen] * slot, labels[chosen]], axis=1)
        strokes = np.repeat(x, 3), (y[:, None] + [-reach, reach, np.nan]).ravel()
        width = np.clip(0.6 * canvas.width / len(np.unique(slots)), 0.8, 3)
        canvas.axes.plot(*strokes, color=key.colour, linewidth=width, solid_capstyle="butt")
    return canvas
