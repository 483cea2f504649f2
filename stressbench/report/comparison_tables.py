"""Tables of the differences between models."""

import math

import pandas as pd

from stressbench.evaluation.across_runs import Comparison, Ranking
from stressbench.report.table import UNDEFINED, Table, number

LEAKY_MARK = "†"
LEAKY_NOTE = f"{LEAKY_MARK} Leaky: people, windows or rows lie on both sides. No estimate for new people."


def marked(name: str, leaky: bool) -> str:
    return f"{name} {LEAKY_MARK}" if leaky else name


def interval(low: float, high: float) -> str:
    return UNDEFINED if math.isnan(low) else f"{number(low)} to {number(high)}"


def p_cell(p: float) -> str:
    return "<0.001" if p < 0.001 else number(p)


def comparison_tables(comparison: Comparison) -> dict[str, Table]:
    tables = {"scores": _scores_table(comparison.scores)}
    families = [pairs for pairs in comparison.families if len(pairs)]
    for position, pairs in enumerate(families, 1):
        name = f"comparisons_{position}" if len(families) > 1 else "comparisons"
        tables[name] = comparison_table(pairs, f"Differences between models: {pairs['dataset'].iloc[0]}")
    if len(comparison.unpaired):
        tables["unpaired"] = _unpaired_table(comparison.unpaired)
    if comparison.ranking:
        tables["ranks"] = _ranks_table(comparison.ranking)
    return tables


def comparison_table(pairs: pd.DataFrame, title: str) -> Table:
    rows = [
        [
            marked(row.split, row.leaky),
            f"{row.model_a} − {row.model_b}",
            number(row.difference),
            interval(row.ci_low, row.ci_high),
            p_cell(row.p_holm),
        ]
        for row in pairs.itertuples()
    ]
    tests = pairs.groupby("split", sort=False)["test"].unique()
    named = [f"{split}: {'; '.join(map(_name_test, own))}." for split, own in tests.items()]
    notes = [
        " ".join([f"Differences in {', '.join(pairs['metric'].unique())}; p is Holm-adjusted, the CI is not.", *named]),
        *_leaky_notes(pairs),
    ]
    return Table(title, ["split", "models", "difference", "95% CI", "p"], rows, 2, notes)


def _name_test(test: str) -> str:
    return f"no test ({test.removeprefix('none: ')})" if test.startswith("none: ") else test


def _leaky_notes(table: pd.DataFrame) -> list[str]:
    return [LEAKY_NOTE] if table["leaky"].any() else []


def _scores_table(scores: pd.DataFrame) -> Table:
    method = "Means over folds" + "; pooled where no fold defines the metric" * int(scores["mean"].isna().any())
    rows = [
        [row.run, marked(row.split, row.leaky), row.model, number(row.mean), interval(row.ci_low, row.ci_high)]
        for row in scores.fillna({"mean": scores["pooled"]}).itertuples()
    ]
    sources = [f"{run}: {own.iloc[0]}." for run, own in scores.groupby("run", sort=False)["dataset"]]
    header = ["run", "split", "model", scores["metric"].iloc[0], "95% CI"]
    return Table("Scores", header, rows, 3, [" ".join([f"{method}.", *sources]), *_leaky_notes(scores)])


def _unpaired_table(pairs: pd.DataFrame) -> Table:
    rows = [
        [
            marked(f"{row.model_a} ({number(row.mean_a)}) and {row.model_b} ({number(row.mean_b)})", row.leaky),
            row.test.removeprefix("none: "),
        ]
        for row in pairs.itertuples()
    ]
    notes = ["Runs with the same rows, labels, split and seed can be paired, whatever their features."]
    header = ["best model of each", "why there is no p-value"]
    return Table("Runs that cannot be paired", header, rows, 2, notes + _leaky_notes(pairs))


def _ranks_table(ranking: Ranking) -> Table:
    rows = [[model, number(rank, 2)] for model, rank in ranking.mean_ranks.items()]
    title = marked("Ranks across datasets", ranking.leaky)
    return Table(title, ["model", "mean rank"], rows, 1, [ranking.sentence, *[LEAKY_NOTE] * ranking.leaky])
