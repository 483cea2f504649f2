import shutil
import subprocess
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from stressbench.report.table import Table

AWKWARD = ["<script>", "a_b & 50%", "$x$", "a|b", "压力", "\\input{x}", "[k=2]", "*a* `b` #c ~d^", "é ≤ \u03b1²"]


def test_markdown_cells_stay_text():
    source = Table("T", ["name", "n"], [[name, "1"] for name in AWKWARD], 1).markdown()
    cells = [token.children for token in MarkdownIt().enable("table").parse(source) if token.type == "inline"][3::2]
    assert [[(part.type, part.content) for part in cell] for cell in cells] == [[("text", name)] for name in AWKWARD]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
def test_latex_compiles_and_stays_on_the_page():
    rows = [[name, "a long sentence " * 8 * (name == "$x$"), "1"] for name in AWKWARD]
    tables = [Table(" ".join(AWKWARD), ["name", "note", "R²"], rows, 2, AWKWARD), Table("T", ["a"], [["b"]] * 900, 1)]
    body = "".join(table.latex() for table in tables)
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    Path("paper.tex").write_text(document, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert "Float too large" not in done.stdout
    assert "Overfull" not in done.stdout
