"""How a model's selector ranked the columns, across the folds of a split."""

import pandas as pd

from stressbench.engine.results import Results


def selection(run: Results, model: str, split: str) -> pd.DataFrame | None:
    """By column, best first: the mean `score` with its range, the mean `rank`, and the share of folds `selected`."""
    rankings = run.detail("rankings")
    if rankings is None:
        return None
    own = rankings[(rankings["model"] == model) & (rankings["split"] == split)]
    if own.empty:
        return None
    data = run.manifest.dataset
    # A text column is ranked by category, as `column=category`, and counts with its best.
    columns = {
        feature: next((name for name in data.text_features if feature.startswith(f"{name}=")), feature)
        for feature in set(own["feature"]) - set(data.features)
    }
    named = own.assign(feature=own["feature"].map(lambda feature: columns.get(feature, feature)))
    by_fold = named.groupby(["repeat", "fold", "feature"], sort=False)[["score", "selected"]].max()
    by_fold["rank"] = by_fold.groupby(["repeat", "fold"])["score"].rank(ascending=False, na_option="bottom")
    table = by_fold.groupby("feature", sort=False).agg(
        score=("score", "mean"),
        lowest=("score", "min"),
        highest=("score", "max"),
        rank=("rank", "mean"),
        selected=("selected", "sum"),
    )
    table["selected"] /= len(run.folds_of[model, split])
    return table.sort_values("rank", kind="stable")
