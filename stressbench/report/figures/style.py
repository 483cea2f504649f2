"""The one style of every figure, and a finished figure as a file."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure

log = logging.getLogger(__name__)

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PURPLE, SKY, RED = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"
INK, GREY, FAINT = "#1c2430", "#78828f", "#e4e8ed"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, INK, GREY)
MARKERS = "os^DvPX*"
FONT_SIZE = 8

_FONTS = ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"]
_WIDER_SCRIPTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "Arial Unicode MS")
_SETTINGS: dict[Any, Any] = {
    "font.size": FONT_SIZE,
    "font.sans-serif": _FONTS,
    "text.parse_math": False,  # `$x$` is somebody's column name
    "text.hinting": "none",
    "svg.fonttype": "none",
    "svg.hashsalt": "stressbench",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "xtick.major.pad": 5.5,  # clear of the other axis's first label
    "axes.edgecolor": GREY,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.3,
    "lines.markersize": 4.5,
    **{f"{axis}tick.major.size": 0 for axis in "xy"},
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
}
# Without dates, the same run gives the same files.
_METADATA: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}


@contextmanager
def house_style() -> Iterator[None]:
    """Charts are made and saved inside this, whatever the user's own matplotlib settings."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    families: Any = {"font.family": ["sans-serif", *(name for name in _WIDER_SCRIPTS if name in installed)]}
    with matplotlib.style.context(["default", _SETTINGS | families]):
        yield


@dataclass(frozen=True, eq=False)
class Chart:
    name: str  # of its files, and never the user's text
    title: str
    caption: str
    figure: Figure

    def mark_simulated(self, simulated: bool = True) -> Self:
        """A figure travels without its page, so it says itself where it shows simulated data."""
        if simulated:
            self.figure.text(0.995, 0.5, "simulated data", color=GREY, size=6, rotation=90, ha="right", va="center")
        return self

    @cached_property
    def svg(self) -> bytes:
        # Text stays text, so the reader's fonts supply what ours lack.
        return self._saved("svg")[0]

    def as_file(self, suffix: str) -> bytes:
        if suffix == "svg":
            return self.svg
        content, lacks_glyphs = self._saved(suffix)
        if lacks_glyphs:
            log.warning(
                f"{self.name}.{suffix} shows boxes for characters that no font here has. Use the SVG, or install "
                f"Noto Sans CJK and empty {matplotlib.get_cachedir()}, where matplotlib lists its fonts."
            )
        return content

    def _saved(self, suffix: str) -> tuple[bytes, bool]:
        buffer = io.BytesIO()
        with warnings.catch_warnings(record=True) as heard:
            warnings.filterwarnings("always", "Glyph")
            self.figure.savefig(buffer, format=suffix, dpi=600, metadata=_METADATA.get(suffix))
        return buffer.getvalue(), any(str(warning.message).startswith("Glyph") for warning in heard)
