"""What each model costs, against what it scores."""

import math
from collections.abc import Callable

import pandas as pd
from matplotlib.ticker import FuncFormatter

from stressbench.evaluation.records import Verdict
from stressbench.report.cost_tables import in_bytes, in_seconds, score_name
from stressbench.report.figures.canvas import MOST_SERIES, Legend, Plot
from stressbench.report.figures.style import COLOURS, GREY, MARKERS, house_style
from stressbench.runs.run import Run

RUNTIMES = ("Python", "ONNX", "C")


def cost_figures(run: Run, costs: pd.DataFrame) -> dict[str, bytes]:
    """SVG files, by name."""
    with house_style():
        charts = [
            _against(run, costs, "median_s", "median time for one row", in_seconds).chart("cost_latency", "", ""),
            _against(run, costs, "size_bytes", "size", in_bytes).chart("cost_size", "", ""),
        ]
        if run.manifest.dataset.about.simulated:
            for chart in charts:
                chart.mark_simulated()
        return {f"{chart.name}.svg": chart.svg for chart in charts}


def _against(run: Run, costs: pd.DataFrame, column: str, name: str, written: Callable[[float], str]) -> Plot:
    """A colour for each of the best models, and a shape for each runtime."""
    best = costs.sort_values("mean", ascending=not run.metric.higher_is_better, kind="stable")["model"].unique()
    colours = dict(zip(best[: MOST_SERIES - 1], COLOURS, strict=False))
    shapes = dict(zip(RUNTIMES, MARKERS, strict=False))
    keys = [Legend(model, colour, "_") for model, colour in colours.items()]
    keys += [Legend("other models", GREY, "_")] * (len(best) > len(colours))
    keys += [Legend(runtime, GREY, shapes[runtime]) for runtime in RUNTIMES if runtime in set(costs["runtime"])]
    plot = Plot(name, score_name(costs), keys)
    for model, rows in costs.groupby("model", sort=False):
        colour = colours.get(model, GREY)
        plot.axes.plot(rows[column], rows["mean"], color=colour, linewidth=0.8)
        for runtime, row in rows.groupby("runtime"):
            plot.dots(row[column], row["mean"], Legend(model, colour, shapes[runtime]))
    _mark_baselines(plot, run.evaluation.on(costs["split"].iloc[0]))
    plot.logarithmic_x(costs[column].min(), costs[column].max())
    plot.axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: written(value)))
    return plot


def _mark_baselines(plot: Plot, verdict: Verdict) -> None:
    along = plot.axes.get_yaxis_transform()
    for score in verdict.baselines:
        if not math.isnan(score.value):
            plot.axes.axhline(score.value, color=GREY, linewidth=0.8, linestyle="--")
            plot.axes.text(0.01, score.value, score.model, transform=along, color=GREY, va="bottom")
    plot.axes.margins(y=0.1)
