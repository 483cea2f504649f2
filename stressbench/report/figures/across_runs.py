"""Figures of several runs: their scores, their ranks, and papers' figures beside ours."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from stressbench.components.models.baselines import BASELINES
from stressbench.evaluation.across_runs import Comparison, Ranking
from stressbench.evaluation.reproduction import Claim
from stressbench.evaluation.significance import ALPHA
from stressbench.report.comparison_tables import LEAKY_MARK, LEAKY_NOTE, marked
from stressbench.report.figures.canvas import MOST_ROWS, Legend, Rows
from stressbench.report.figures.scores import differences, intervals
from stressbench.report.figures.style import BLUE, FAINT, INK, RED, Chart
from stressbench.report.focus import among
from stressbench.report.reproduction_tables import claim_name

MOST_CHARTS = 16


def ranked_scores(comparison: Comparison) -> pd.DataFrame:
    """Clean splits first, and within each the users' models from best to worst."""
    scores = comparison.scores
    scores = scores.assign(score=scores["mean"].fillna(scores["pooled"]), baseline=scores["model"].isin(BASELINES))
    scores["place"] = scores.groupby(["run", "split"], sort=False).ngroup()
    return scores.sort_values(["leaky", "place", "baseline", "score"], ascending=[True, True, True, False])


def run_score_charts(comparison: Comparison, simulated: Collection[str]) -> Iterator[Chart]:
    groups = list(ranked_scores(comparison).groupby(["run", "split", "leaky"], sort=False))
    for position, ((run, split, leaky), own) in enumerate(groups[:MOST_CHARTS], 1):
        shown = own.groupby("baseline").head(MOST_ROWS).set_index("model")
        yield (
            intervals(shown, own["metric"].iloc[0])
            .chart(
                f"scores_{position}",
                f"{run} on {marked(split, leaky)}",
                f"{own['dataset'].iloc[0]}: means over folds, with 95% intervals. Baselines are grey."
                f"{among(len(shown), len(own), 'models')}{f' {LEAKY_NOTE}' * bool(leaky)}",
            )
            .mark_simulated(own["dataset"].iloc[0] in simulated)
        )


def clean_first(comparison: Comparison) -> list[pd.DataFrame]:
    return sorted((pairs for pairs in comparison.families if len(pairs)), key=lambda pairs: pairs["leaky"].any())


def family_charts(comparison: Comparison, simulated: Collection[str]) -> Iterator[Chart]:
    for position, pairs in enumerate(clean_first(comparison)[:MOST_CHARTS], 1):
        means = pd.concat([pairs.set_index(f"model_{side}")[f"mean_{side}"] for side in "ab"]).dropna()
        if len(own := means[[name.rpartition("/")[2] not in BASELINES for name in means.index]]):
            title = f"{pairs['dataset'].iloc[0]}, {marked(pairs['split'].iloc[0], pairs['leaky'].any())}"
            charts = differences(pairs, str(own.idxmax()), f"differences_{position}", f"Paired differences: {title}")
            yield from (chart.mark_simulated(pairs["dataset"].iloc[0] in simulated) for chart in charts)


def rank_chart(ranking: Ranking) -> Chart:
    ranks, reach = ranking.mean_ranks.head(MOST_ROWS), ranking.critical_difference
    groups = alike_groups(ranks.to_numpy(), reach if ranking.p < ALPHA else np.inf)
    labels = [f"critical difference ({reach:.2f})", *(f"{model} ({rank:.2f})" for model, rank in ranks.items())]
    canvas = Rows([*labels, *["not told apart"] * len(groups)], "mean rank (1 is best)")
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
        f"{among(len(ranks), len(ranking.mean_ranks), 'models')}{f' {LEAKY_NOTE}' * ranking.leaky}",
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
            "ours": Legend(f"the paper's protocol{f' {LEAKY_MARK}' * leaky}", RED, "D"),
            "published": Legend("published", INK, "|"),
        }
        keys = {column: key for column, key in keys.items() if shown[column].notna().any()}
        names = [claim_name(claim, own[0], short=False) for claim in own[:MOST_ROWS]]
        canvas = Rows(names, "score", list(keys.values()))
        canvas.spans(shown["strict"], shown["ours"], FAINT, width=4)
        for column, key in keys.items():
            canvas.dots(shown[column], canvas.y, key, markersize=10 if column == "published" else 4.5)
        canvas.axes.set_xlim(min(shown[list(keys)].min().min(), 0), 1)
        stand_in = " Run on stand-in data, which neither confirm nor refute it." * (own[0].verdict == "stand-in data")
        paper = own[0].paper.removesuffix(".")
        caption = f"{paper}.{stand_in}{among(len(shown), len(own), 'figures')}{f' {LEAKY_NOTE}' * leaky}"
        yield canvas.chart(f"claims_{position}", config, caption).mark_simulated(config in simulated)
