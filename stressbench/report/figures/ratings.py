"""Predictions of scores and ratings beside the truth."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stressbench.components.metrics.numbers import WithinPeople
from stressbench.evaluation.scoring import by_subject
from stressbench.evaluation.significance import Z
from stressbench.report.figures.canvas import Legend, Plot
from stressbench.report.figures.predictions import examined, time_unit
from stressbench.report.figures.style import BLUE, GREY, INK, Chart
from stressbench.report.marks import among, caveat, split_name
from stressbench.runs.run import Run

MOST_MODELS = 2
MOST_POINTS = 600
FEWEST_RATINGS = 4
_DOTS = {"markersize": 2.5, "alpha": 0.5, "markeredgewidth": 0}
_GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": "--"}


def agreement_charts(run: Run) -> Iterator[Chart]:
    """Ordered classes have a confusion matrix instead."""
    data = run.manifest.dataset
    for position, (model, split) in enumerate([] if data.classes else examined(run)[:MOST_MODELS], 1):
        true, said = run.held_out[model, split].answers.values
        shown = np.random.default_rng(0).permutation(len(true))[:MOST_POINTS]
        where, ending = (
            f"{model} on {split_name(run, split)}",
            among(len(shown), len(true), "predictions") + caveat(run, split),
        )
        canvas = Plot(f"true {data.target}", "predicted")
        canvas.axes.plot(*[[true.min(), true.max()]] * 2, **_GUIDE)
        canvas.dots(true[shown], said[shown], Legend("", BLUE), **_DOTS)
        caption = f"Each dot is a held-out row. Perfect predictions lie on the line.{ending}"
        yield canvas.chart(f"predicted_{position}", f"Predicted against true: {where}", caption)

        errors = said - true
        bias, reach = errors.mean(), Z * errors.std(ddof=min(1, len(errors) - 1))
        canvas = Plot("mean of predicted and true", "predicted minus true")
        canvas.axes.axhline(bias, color=GREY, linewidth=0.8)
        for limit in (bias - reach, bias + reach):
            canvas.axes.axhline(limit, **_GUIDE)
        canvas.dots((true + said)[shown] / 2, errors[shown], Legend("", BLUE), **_DOTS)
        caption = (
            f"The mean difference is {bias:z.3g}, and the 95% limits of agreement are {bias - reach:z.3g} to "
            f"{bias + reach:z.3g}. A falling cloud shows predictions that are drawn towards the mean.{ending}"
        )
        yield canvas.chart(f"bland_altman_{position}", f"Bland–Altman: {where}", caption)


def diary_charts(run: Run) -> Iterator[Chart]:
    """The people whom the best model tracks best, typically and worst."""
    model, split, data = run.lead.models[0], run.lead.split, run.manifest.dataset
    held_out = run.held_out[model, split]
    held_out = held_out.take(held_out.repeat == held_out.repeat[0])
    if held_out.subject is None or not data.subjects:
        return
    held_out = held_out.take(np.bincount(held_out.subject)[held_out.subject] >= FEWEST_RATINGS)
    if not len(held_out.row) or (tracked := by_subject(held_out, WithinPeople()).dropna().sort_values()).empty:
        return
    chosen = {tracked.index[place]: how for place, how in [(0, "worst"), (-1, "best"), (len(tracked) // 2, "median")]}
    for position, (code, how) in enumerate(sorted(chosen.items(), key=lambda item: -tracked[item[0]]), 1):
        own = held_out.take(held_out.subject == code)
        own = own if own.visit is None else own.take(own.visit == np.bincount(own.visit).argmax())
        x, xlabel = np.arange(1.0, len(own.row) + 1), "rating, in the table's order"
        if own.time is not None and np.ptp(own.time) > 0:
            unit, length = time_unit(np.ptp(own.time))
            x, xlabel = (own.time - own.time.min()) / length, f"time from the first rating ({unit})"
        order = np.argsort(x)[:: 1 + len(x) // MOST_POINTS]
        keys = [Legend("true", INK), Legend("predicted", BLUE, "s")]
        canvas = Plot(xlabel, data.target, keys)
        for values, key in zip(own.answers.values, keys, strict=True):
            canvas.dots(x[order], values[order], key, linestyle="-", linewidth=0.8, markersize=2.5)
        yield canvas.chart(
            f"ratings_{position}",
            f"Subject {data.subjects[code]} over time: {model} on {split_name(run, split)}",
            f"The {how} correlation within a person: {tracked[code]:z.2f}.{caveat(run, split)}",
        )
