"""Figures of several runs: their scores, their ranks, and papers' figures beside ours."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from stressbench.evaluation.across_runs import Comparison, Ranking
from stressbench.evaluation.comparisons import leads_of
from stressbench.evaluation.records import ALPHA, Claim
from stressbench.report.figures.canvas import MOST_ROWS, Legend, NamedRows
from stressbench.report.figures.scores import differences, intervals
from stressbench.report.figures.style import BLUE, FAINT, INK, RED, Chart
from stressbench.report.marks import among, leaky_caveat, marked
from stressbench.report.reproduction_tables import claim_name

MOST_CHARTS = 16


def run_score_charts(comparison: Comparison) -> Iterator[Chart]:
    for position, (name, board) in enumerate(comparison.clean_first[:MOST_CHARTS], 1):
        about = comparison.runs[name].manifest.dataset.about
        title = f"{name} on {marked(board.split, board.leaky)}: {about.name}"
        yield intervals(board, comparison.metric, f"scores_{position}", title).mark_simulated(about.simulated)


def family_charts(comparison: Comparison, simulated: Collection[str]) -> Iterator[Chart]:
    for position, family in enumerate(comparison.families[:MOST_CHARTS], 1):
        first, leads = family.pairs[0], leads_of(family.best, family.pairs) if family.best else []
        title = f"Paired differences: {first.dataset}, {marked(first.split, any(pair.leaky for pair in family.pairs))}"
        charts = differences(leads, f"differences_{position}", title)
        yield from (chart.mark_simulated(first.dataset in simulated) for chart in charts)


def rank_chart(ranking: Ranking) -> Chart:
    ranks, reach = ranking.mean_ranks.head(MOST_ROWS), ranking.critical_difference
    groups = alike_groups(ranks.to_numpy(), reach if ranking.p < ALPHA else np.inf)
    labels = [f"critical difference ({reach:.2f})", *(f"{model} ({rank:.2f})" for model, rank in ranks.items())]
    canvas = NamedRows([*labels, *["not told apart"] * len(groups)], "mean rank (1 is best)")
    canvas.dots([1, 1 + reach], [0, 0], Legend("", INK, "|"), linestyle="-")
    models, below = canvas.y[1 : len(labels)], canvas.y[len(labels) :]
    canvas.axes.vlines(ranks, models, canvas.y[-1], colors=BLUE, linewidth=0.5, linestyles=":")
    canvas.dots(ranks, models, Legend("", BLUE))
    for (first, last), y in zip(groups, below, strict=True):
        canvas.axes.plot(ranks.iloc[[first, last]], [y, y], color=INK, linewidth=3, marker="|")
    return canvas.chart(
        "critical_difference",
        marked("Critical-difference diagram", ranking.leaky),
        f"Mean ranks over {ranking.n_datasets} datasets. A bar joins models that the tests do not tell apart."
        f"{among(len(ranks), len(ranking.mean_ranks), 'models')}{leaky_caveat(ranking.leaky)}",
    )


def alike_groups(ranks: np.ndarray, reach: float) -> list[tuple[int, int]]:
    """The first and last of each longest stretch of sorted ranks that lie within `reach` of each other."""
    lasts = np.searchsorted(ranks, ranks + reach, side="left") - 1
    return [(i, int(last)) for i, last in enumerate(lasts) if last > i and (i == 0 or last > lasts[i - 1])]


def claim_charts(claims: Sequence[Claim], simulated: Collection[str]) -> Iterator[Chart]:
    for position, (config, grouped) in enumerate(groupby(claims, lambda claim: claim.config), 1):
        own = list(grouped)
        shown, leaky = pd.DataFrame(own[:MOST_ROWS]), any(claim.leaky for claim in own)
        keys = {
            "strict": Legend("strict", BLUE),
            "ours": Legend(marked("the paper's protocol", leaky), RED, "D"),
            "published": Legend("published", INK, "|"),
        }
        keys = {column: key for column, key in keys.items() if shown[column].notna().any()}
        names = [claim_name(claim, own[0], short=False) for claim in own[:MOST_ROWS]]
        canvas = NamedRows(names, "score", list(keys.values()))
        canvas.spans(shown["strict"], shown["ours"], FAINT, width=4)
        for column, key in keys.items():
            canvas.dots(shown[column], canvas.y, key, markersize=10 if column == "published" else 4.5)
        canvas.axes.set_xlim(min(shown[list(keys)].min().min(), 0), max(shown[list(keys)].max().max(), 1))
        stand_in = (
            " Run on stand-in data, which neither confirm nor refute it." if own[0].verdict == "stand-in data" else ""
        )
        paper = own[0].paper.removesuffix(".")
        caption = f"{paper}.{stand_in}{among(len(shown), len(own), 'figures')}{leaky_caveat(leaky)}"
        yield canvas.chart(f"claims_{position}", config, caption).mark_simulated(config in simulated)
