"""One panel with its labels and key. Margins are worked out from the text, which saves matplotlib a layout pass."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Affine2D

from stressbench.arrays import Matrix
from stressbench.evaluation.records import Scale
from stressbench.report.figures.lettering import shortened, width_of, wrapped
from stressbench.report.figures.style import BLUE, COLOURS, FONT_SIZE, GREY, INK, MARKERS, RED, Chart

# All lengths are in points.
WIDTH = 324
HEIGHT = 150
EDGE = 4
RIGHT = 22
BOTTOM = 32
LINE = 12
WIDEST_LABEL = 132
MOST_ROWS = 20
MOST_SERIES = len(COLOURS)


class Legend(NamedTuple):
    label: object
    colour: str
    marker: str = "o"


def keys_for(labels: Iterable[object]) -> list[Legend]:
    """Keys for as many as can be told apart."""
    return [Legend(*parts) for parts in zip(labels, COLOURS, MARKERS, strict=False)]


class Canvas:
    def __init__(self, xlabel: str, left: float, height: float, keys: Sequence[Legend] = ()) -> None:
        placed = _flow(keys)
        top = 8 + (LINE * (placed[-1][1] + 1) if keys else 0)
        total, self.width = BOTTOM + height + top, WIDTH - left - RIGHT
        self.figure = Figure(figsize=(WIDTH / 72, total / 72))
        self.axes: Axes = self.figure.add_axes((left / WIDTH, BOTTOM / total, self.width / WIDTH, height / total))
        self._points = Affine2D().scale(1 / 72) + self.figure.dpi_scale_trans
        self._left = left
        for axis in (self.axes.xaxis, self.axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(FuncFormatter(_tick))
        label = shortened(xlabel, WIDTH - 2 * EDGE)
        self._write(min(left + self.width / 2, WIDTH - EDGE - width_of(label) / 2), 9, label, ha="center")
        for x, line, key in placed:
            y = total - EDGE - LINE * (line + 0.4)
            self.figure.add_artist(Line2D([x + 3], [y], color=key.colour, marker=key.marker, transform=self._points))
            self._write(x + 10, y, key.label)

    def _write(self, x: float, y: float, text: object, **options: Any) -> None:
        self.figure.text(x, y, str(text), transform=self._points, va="center", **options)

    def dots(self, x: Any, y: Any, key: Legend, **options: Any) -> None:
        options = {"linestyle": "", "clip_on": False, **options}
        self.axes.plot(x, y, color=key.colour, marker=key.marker, **options)

    def rule(self, x: float) -> None:
        """A dashed line to judge the values against."""
        self.axes.axvline(x, color=GREY, linewidth=0.8, linestyle="--")

    def span_scores(self, scale: Scale, axis: Literal["x", "y"] = "x") -> None:
        """Once the scores are drawn: reach from 0, or from below the lowest, to the metric's highest."""
        drawn = getattr(self.axes.dataLim, f"interval{axis}")
        highest = None if np.isnan(scale.highest) else scale.highest
        self.axes.set(**{f"{axis}lim": (drawn[0] - 0.05 if -np.inf < drawn[0] < 0 else 0, highest)})

    def chart(self, name: str, title: str, caption: str) -> Chart:
        return Chart(name, title, caption, self.figure)


class Plot(Canvas):
    """Numbers on both axes."""

    def __init__(self, xlabel: str, ylabel: str, keys: Sequence[Legend] = ()) -> None:
        super().__init__(xlabel, 48, HEIGHT, keys)
        self._write(9, BOTTOM + HEIGHT / 2, shortened(ylabel, HEIGHT + 10), ha="center", rotation=90)
        self.axes.grid()

    def count_along_x(self) -> None:
        self.axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))

    def logarithmic_x(self, low: float, high: float) -> None:
        """Over whole decades."""
        first, last = np.floor(np.log10(low)), np.floor(np.log10(high)) + 1
        self.axes.set_xscale("log")
        self.axes.set_xlim(10**first, 10**last)
        self.axes.set_xticks(10 ** np.arange(first, last + 1, np.ceil((last - first) / 5)))
        self.axes.xaxis.set_major_formatter(FuncFormatter(_tick))
        self.axes.minorticks_off()


class NamedRows(Canvas):
    """A name for each row, from the top down at y = 0, 1, ..., and numbers along it."""

    def __init__(self, labels: Iterable[object], xlabel: str, keys: Sequence[Legend] = (), pitch: float = 0) -> None:
        names = [wrapped(label, WIDEST_LABEL) for label in labels]
        pitch = max(pitch, 22 if any("\n" in name for name in names) else 12, min(110 / len(names), 26))
        super().__init__(xlabel, max(*map(width_of, names), 10) + 2 * EDGE + 2, pitch * len(names), keys)
        self.y = np.arange(len(names))
        self.axes.set_ylim(len(names) - 0.5, -0.5)
        self.axes.yaxis.set_visible(False)
        self.axes.spines["left"].set_visible(False)
        self.axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
        self.axes.grid(axis="x")
        for row, name in enumerate(names):
            self._write(self._left - EDGE - 2, BOTTOM + pitch * (len(names) - row - 0.5), name, ha="right")

    def spans(self, low: Any, high: Any, colour: Any, y: Any = None, width: float = 1.3) -> None:
        self.axes.hlines(self.y if y is None else y, low, high, colors=colour, linewidth=width)

    def bars(self, values: Any, colour: Any = BLUE) -> None:
        self.axes.barh(self.y, values, height=0.62, color=colour)


class Grid(NamedRows):
    """A square table of values from -1 to 1. Where the names are too long to head columns, numbers stand for them."""

    def __init__(self, labels: Sequence[object], xlabel: str, values: Matrix, cells: Sequence[Sequence[str]]) -> None:
        names = [shortened(label, WIDEST_LABEL - 20) for label in labels]
        widest = max(map(width_of, names))
        fits = (widest + 2) * len(names) < WIDTH - RIGHT - widest - 3 * EDGE
        heads = names if fits else [str(position + 1) for position in range(len(names))]
        sides = names if fits else [f"{name} ({head})" for name, head in zip(names, heads, strict=True)]
        super().__init__(sides, xlabel, pitch=max(HEIGHT / len(names), 15))
        self.axes.set_axis_off()
        edges = np.arange(len(names) + 1) - 0.5
        shades = LinearSegmentedColormap.from_list("", [RED, "#f6f8fa", BLUE])
        self.axes.pcolormesh(edges, edges, values, cmap=shades, vmin=-1, vmax=1, edgecolors="white", linewidth=0.6)
        size = FONT_SIZE if len(names) <= 6 else 6
        for column, head in enumerate(heads):
            self._write(self._left + self.width * (column + 0.5) / len(heads), BOTTOM - 8, head, ha="center")
        for (row, column), value in np.ndenumerate(values):
            if text := cells[row][column]:
                colour = "white" if abs(value) > 0.7 else INK
                self.axes.text(column, row, text, ha="center", va="center", color=colour, size=size)


def _flow(keys: Sequence[Legend]) -> list[tuple[float, int, Legend]]:
    """Each key's distance from the left, and its line."""
    placed, x, line = [], float(EDGE), 0
    for key in keys:
        label = shortened(key.label, WIDTH - 30)
        if x > EDGE and x + 10 + width_of(label) > WIDTH - EDGE:
            x, line = EDGE, line + 1
        placed.append((x, line, key._replace(label=label)))
        x += width_of(label) + 18
    return placed


def _tick(value: float, position: int | None = None) -> str:
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e6 and value % 1 == 0 else f"{value:z.6g}"
    return text.replace("-", "−")
