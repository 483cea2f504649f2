"""Every command as a whole process, on a small and a large table, beside the least that any script takes."""

from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from benchmarks.measure import Ratio, Timing, command, median_of, python
from benchmarks.tables import wide_cohort
from tests.cohorts import make_cohort

CONFIG = """\
dataset: {{path: {name}.csv, target: label, subject: subject, time: time}}
selector: {{type: anova, k: 4}}
models: {{linear: logistic_regression, tree: {{type: decision_tree, max_depth: 6}}}}
"""
READING = "import sys, pandas, sklearn.linear_model; pandas.read_csv(sys.argv[1])"


def ratios(scratch: Path) -> Iterator[Ratio]:
    yield Ratio("`--help`", "the limit", Timing(0.3), median_of(5, lambda: command("--help")), 1)
    with chdir(scratch):
        yield from study_steps()


def study_steps() -> Iterator[Ratio]:
    for name, table in {"small": make_cohort(subjects=10, rows_each=20), "large": wide_cohort(rows_each=200)}.items():
        table.to_csv(f"{name}.csv", index=False)
        Path(f"{name}.yaml").write_text(CONFIG.format(name=name))
        floor, run = python("-c", READING, f"{name}.csv"), f"results/{name}"
        steps = [
            f"init {name}.csv --target label --out first_{name}.yaml",
            f"features {name}.yaml --out {name}.parquet",
            f"run {name}.yaml --no-report",
            f"report {run}",
            f"audit {name}.yaml --no-report",
            f"compare {run} --no-report",
            f"explain {run} --model tree --no-report",
            f"export {run} --model tree --out {name}.onnx",
            f"predict {name}.onnx {name}.csv --out labelled_{name}.parquet",
        ]
        for step in map(str.split, steps):
            job = f"`{step[0]}`, {len(table):,} × {len(table.columns) - 3}"
            yield Ratio(job, "import scikit-learn, read the table", floor, command(*step))
