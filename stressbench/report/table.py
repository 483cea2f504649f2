"""A table of text, and its Markdown and LaTeX forms. Users' words stay words in both."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

UNDEFINED = "–"

_MARKDOWN_SPECIAL = re.compile(r"[\\`*<>|$~&\[\]#]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"±": r"$\pm$", "–": "--", "×": r"$\times$", "−": "$-$", "†": r"\dag{}"}
)


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int  # so many columns on the left hold names; the others hold numbers
    notes: Sequence[str] = ()

    def markdown(self) -> str:
        rule = ["---" if column < self.text_columns else "---:" for column in range(len(self.header))]
        header, *rows = ([escape_markdown(cell) for cell in row] for row in [self.header, *self.rows])
        grid = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
        return "\n\n".join([f"**{escape_markdown(self.title)}**", grid, *map(escape_markdown, self.notes)]) + "\n"

    def latex(self) -> str:
        header, *rows = (" & ".join(map(escape_latex, row)) + r" \\" for row in [self.header, *self.rows])
        columns = "l" * self.text_columns + "r" * (len(self.header) - self.text_columns)
        lines = [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{escape_latex(' '.join([f'{self.title}.', *self.notes]))}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def as_files(tables: Mapping[str, Table]) -> dict[str, str]:
    files = {f"{name}.md": table.markdown() for name, table in tables.items()}
    return files | {f"{name}.tex": table.latex() for name, table in tables.items()}


def escape_markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(text.split()))


def escape_latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def number(value: float, digits: int = 3) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:z.{digits}f}"
