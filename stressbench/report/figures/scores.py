"""How well the models did, and how sure that is."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stressbench.components.metrics import metrics
from stressbench.evaluation.significance import ALPHA
from stressbench.report.comparison_tables import LEAKY_MARK, LEAKY_NOTE
from stressbench.report.figures.canvas import MOST_ROWS, Legend, Plot, Rows
from stressbench.report.figures.style import BLUE, FAINT, GREY, RED, Chart
from stressbench.report.focus import Focus, among
from stressbench.runs.run import HeldOut

MOST_SPLITS = 4
MOST_LEADERS = 6
MOST_NAMED_SUBJECTS = 36
MOST_POINTS = 300


def score_charts(focus: Focus) -> Iterator[Chart]:
    """The first is short enough for the first screen."""
    if len(focus.models(focus.lead)) > MOST_LEADERS and focus.lead not in focus.leaky:
        yield _scores_on(focus, focus.lead, "best_scores", MOST_LEADERS)
    for position, split in enumerate(focus.splits[:MOST_SPLITS], 1):
        yield _scores_on(focus, split, f"scores_{position}", MOST_ROWS)


def _scores_on(focus: Focus, split: str, name: str, most: int) -> Chart:
    scores = focus.scores(split)
    shown = scores.groupby("baseline").head(most)
    return intervals(shown, focus.metric).chart(
        name,
        f"Scores on {focus.name(split)}",
        f"Mean {focus.metric} over folds, with its 95% interval. Baselines are grey."
        f"{among(len(shown), len(scores), 'models')}{focus.caveat(split)}",
    )


def intervals(scores: pd.DataFrame, metric: str) -> Rows:
    """`scores` is indexed by name, and has `score`, `ci_low`, `ci_high`, `baseline` and `leaky`."""
    canvas = Rows(scores.index, metric)
    colours = np.where(scores["baseline"], GREY, np.where(scores["leaky"], RED, BLUE))
    canvas.spans(scores["ci_low"], scores["ci_high"], colours)
    for colour in dict.fromkeys(colours):
        canvas.dots(scores["score"][colours == colour], canvas.y[colours == colour], Legend("", colour))
    canvas.axes.set_xlim(_floor(scores[["score", "ci_low"]].min().min()), 1)
    return canvas


def _floor(lowest: float) -> float:
    return lowest - 0.05 if lowest < 0 else 0


def leak_charts(focus: Focus) -> Iterator[Chart]:
    versions = focus.run.manifest.strict_splits or {}
    for position, split in enumerate(focus.leaky[:2], 1):
        strict = versions.get(split, focus.lead)
        if strict in focus.leaky or strict not in focus.splits:
            continue
        both = [model for model in focus.models(strict) if model in focus.models(split)]
        if not (models := both[:MOST_ROWS]):
            continue
        clean, leaky = (focus.scores(name).loc[models, "score"] for name in (strict, split))
        keys = [Legend(strict, BLUE), Legend(f"{split} {LEAKY_MARK}", RED, "D")]
        canvas = Rows(models, focus.metric, keys)
        canvas.spans(clean, leaky, FAINT, width=4)
        canvas.dots(clean, canvas.y, keys[0])
        canvas.dots(leaky, canvas.y, keys[1])
        canvas.axes.set_xlim(_floor(min(clean.min(), leaky.min())), 1)
        yield canvas.chart(
            f"leak_{position}",
            "The strict score against the leaky one",
            f"The same models under both protocols.{among(len(models), len(both), 'models')} {LEAKY_NOTE}",
        )


def difference_charts(focus: Focus) -> Iterator[Chart]:
    pairs = focus.run.comparisons[focus.run.comparisons["split"] == focus.lead]
    for best in focus.models(focus.lead)[:1]:
        yield from differences(pairs, best, "differences", f"Paired differences on {focus.name(focus.lead)}")


def differences(pairs: pd.DataFrame, best: str, name: str, title: str) -> Iterator[Chart]:
    own = lead_over_others(pairs, best).dropna(subset="difference").sort_values("difference")
    if own.empty:
        return
    shown = own.head(MOST_ROWS)
    keys = [Legend(f"Holm-adjusted p < {ALPHA}", BLUE), Legend("not significant", GREY, "s")]
    canvas = Rows(shown.index, f"difference in {pairs['metric'].iloc[0]}", keys)
    is_clear = (shown["p_holm"] < ALPHA).to_numpy()
    canvas.rule(0)
    canvas.spans(shown["ci_low"], shown["ci_high"], np.where(is_clear, BLUE, GREY))
    for key, chosen in zip(keys, (is_clear, ~is_clear), strict=True):
        canvas.dots(shown["difference"][chosen], canvas.y[chosen], key)
    yield canvas.chart(
        name,
        title,
        f"{best} minus each other model on the same folds, with unadjusted 95% intervals."
        f"{among(len(shown), len(own), 'pairs')}{f' {LEAKY_NOTE}' * bool(pairs['leaky'].any())}",
    )


def lead_over_others(pairs: pd.DataFrame, best: str) -> pd.DataFrame:
    """The pairs that hold `best`, turned so that it comes first, by the other model."""
    second = pairs[pairs["model_b"] == best]
    turned = second.assign(
        model_b=second["model_a"],
        difference=-second["difference"],
        ci_low=-second["ci_high"],
        ci_high=-second["ci_low"],
    )
    return pd.concat([pairs[pairs["model_a"] == best], turned]).set_index("model_b")


def subject_charts(focus: Focus) -> Iterator[Chart]:
    run, split = focus.run, focus.lead
    subjects = run.manifest.dataset.subjects or []
    if not focus.models(split) or not 1 < len(subjects) <= run.manifest.dataset.n_rows / 2:
        return
    best = focus.models(split)[0]
    metric, own = focus.metric, _by_subject(run.held_out[best, split], focus.metric)
    if own.count() < 2:
        metric, own = "accuracy", _by_subject(run.held_out[best, split], "accuracy")
    scores = own.dropna().sort_values(ascending=False, kind="stable")
    key = Legend(best, RED if split in focus.leaky else BLUE)
    if len(scores) <= MOST_NAMED_SUBJECTS:
        names = [subjects[code] for code in scores.index]
        rivals = [Legend("majority", GREY, "|")] * (("majority", split) in run.held_out)
        rows = Rows(names, metric, [key, *rivals])
        for rival in rivals:
            rows.dots(_by_subject(run.held_out["majority", split], metric)[scores.index], rows.y, rival, markersize=7)
        rows.dots(scores, rows.y, key)
        rows.axes.set_xlim(_floor(rows.axes.dataLim.x0), 1)
        canvas: Rows | Plot = rows
    else:
        canvas = Plot("subjects, from best to worst", metric, [key])
        ranks = np.unique(np.linspace(0, len(scores) - 1, MOST_POINTS).round().astype(int))
        canvas.dots(ranks + 1, scores.iloc[ranks], key, markersize=2)
        canvas.axes.set_ylim(_floor(scores.min()), 1)
    undefined = len(own) - len(scores)
    yield canvas.chart(
        "subjects",
        f"Each subject on {focus.name(split)}",
        f"The {metric} on each subject's held-out rows: from {scores.min():z.2f} to {scores.max():z.2f}, with a median "
        f"of {scores.median():z.2f}.{f' It is undefined for {undefined} more.' * bool(undefined)}{focus.caveat(split)}",
    )


def _by_subject(held_out: HeldOut, name: str) -> pd.Series:
    metric, places = metrics.parse(name), pd.Series(held_out.subject).groupby(held_out.subject).indices
    return pd.Series({code: metric.score(held_out.take(own).answers) for code, own in places.items()})
