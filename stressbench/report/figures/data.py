"""The data themselves, from the summaries that the run saved."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from stressbench.report.figures.canvas import MOST_ROWS, Grid, NamedRows, Plot, keys_for
from stressbench.report.figures.style import Chart
from stressbench.report.marks import among
from stressbench.runs.run import Run

GOOD = "_good_pct"


def data_charts(run: Run) -> Iterator[Chart]:
    yield _balance(run)
    for name, draw in [
        ("feature_space", _feature_space),
        ("histograms", _histograms),
        ("correlations", _correlations),
        ("quality", _quality),
    ]:
        if (table := run.detail(name)) is not None:
            yield from draw(run, table)


def _balance(run: Run) -> Chart:
    data = run.manifest.dataset
    counts = pd.Series(data.class_counts, data.classes or data.bands)
    shown = counts if len(counts) <= MOST_ROWS else counts.nlargest(MOST_ROWS)
    canvas = NamedRows([f"{name} ({count / data.n_rows:.0%})" for name, count in shown.items()], "rows")
    canvas.bars(shown)
    caption = f"All {data.n_rows:,} rows, by {data.target}.{among(len(shown), len(counts), 'classes')}"
    return canvas.chart("classes", "Class balance" if data.classes else "The target's quarters", caption)


def scatter(points: pd.DataFrame, classes: Sequence[object], xlabel: str, ylabel: str) -> Plot:
    keys = keys_for(classes)
    canvas = Plot(xlabel, ylabel, keys)
    for code, key in enumerate(keys):
        own = points[points["class"] == code]
        canvas.dots(own["x"], own["y"], key, markersize=3, alpha=0.7, markeredgewidth=0)
    return canvas


def _feature_space(run: Run, points: pd.DataFrame) -> Iterator[Chart]:
    classes = run.manifest.dataset.classes or run.manifest.dataset.bands
    x, y = (f"{share:z.0%} of variance" for share in points[["x_share", "y_share"]].iloc[0])
    yield scatter(points, classes, f"component 1 ({x})", f"component 2 ({y})").chart(
        "feature_space",
        "The feature space",
        f"{len(points):,} rows drawn at random, on the principal components of the standardised features."
        + among(len(keys_for(classes)), len(classes), "classes"),
    )


def _histograms(run: Run, table: pd.DataFrame) -> Iterator[Chart]:
    classes = run.manifest.dataset.classes or run.manifest.dataset.bands
    keys = [key._replace(marker="s") for key in keys_for(classes)]
    for position, (feature, bins) in enumerate(table.groupby("feature", sort=False), 1):
        canvas = Plot(_with_unit(run, str(feature)), "share of each group's rows (%)", keys)
        for code, own in bins[bins["class"] < len(keys)].groupby("class"):
            x = own[["left", "right"]].to_numpy().ravel()
            outline = np.r_[x[0], x, x[-1]], np.r_[0, 100 * own["share"].repeat(2), 0]
            canvas.axes.fill(*outline, facecolor=(keys[code].colour, 0.15), edgecolor=keys[code].colour)
        canvas.axes.set_ylim(bottom=0)
        yield canvas.chart(
            f"histogram_{position}",
            f"{feature} by {_grouping(run)}",
            f"One of the features that differ most by {_grouping(run)}, in {bins['n_rows'].iloc[0]:,} rows. "
            f"The outer bins include the outliers.{among(len(keys), len(classes), 'classes')}",
        )


def _correlations(run: Run, table: pd.DataFrame) -> Iterator[Chart]:
    names = list(dict.fromkeys(table["feature_a"]))
    values = table["r"].to_numpy().reshape(len(names), -1)
    values = np.where(np.tri(len(names), dtype=bool), values, np.nan)
    cells = [["" if np.isnan(r) else f"{r:z.1f}".replace("-", "−") for r in row] for row in values]
    yield Grid(names, "Pearson's r", values, cells).chart(
        "correlations", "Correlations", f"Between the {len(names)} features that differ most by {_grouping(run)}."
    )


def _quality(run: Run, table: pd.DataFrame) -> Iterator[Chart]:
    signals = [column for column in table if column.endswith(GOOD) and table[column].notna().any()]
    if not signals:
        return
    shown = table.loc[table[signals].mean(axis=1).sort_values(kind="stable").index[:MOST_ROWS]]
    keys = keys_for(signal.removesuffix(GOOD).upper() for signal in signals)
    names = shown["subject"].astype(str)
    if "visit" in shown:
        names += shown["visit"].map(lambda visit: "" if pd.isna(visit) else f", {visit}")
    canvas = NamedRows(names, "usable signal in the labelled windows (%)", keys)
    # Signals often tie at 100, so each has its own height in the row.
    for signal, key, shift in zip(signals, keys, np.linspace(-0.3, 0.3, len(keys) + 2)[1:], strict=False):
        canvas.dots(shown[signal], canvas.y + shift, key, markersize=3.5)
    canvas.axes.set_xlim(0, 100)
    caption = f"The poorest recordings come first.{among(len(shown), len(table), 'recordings')}"
    yield canvas.chart("signal_quality", "Signal quality", caption)


def _with_unit(run: Run, feature: str) -> str:
    unit = run.manifest.dataset.units.get(feature)
    return f"{feature} ({unit})" if unit else feature


def _grouping(run: Run) -> str:
    return "class" if run.manifest.dataset.classes else run.manifest.dataset.target
