"""Small summaries of the features, so that a report can show the data without having it.

They describe a sample of all the rows, and no model sees them.
"""

import numpy as np
import pandas as pd

from stressbench.arrays import Labels, Matrix, Vector
from stressbench.components.preprocess import Preprocess, make_matrix
from stressbench.datasets.dataset import Dataset

SAMPLE_ROWS = 4000
SAMPLE_CELLS = 2_000_000
HISTOGRAMS = 4
NEAR_COPY = 0.98  # features so correlated have the same histogram
BINS = 24
CORRELATED = 10
PROJECTED_FEATURES = 100
PROJECTED_ROWS = 600


def overview(dataset: Dataset, seed: int) -> dict[str, pd.DataFrame]:
    """Of the features that differ most between classes. Classes are given as positions in the manifest's list."""
    width = sum(column.width for column in dataset.columns)
    size = min(len(dataset), SAMPLE_ROWS, max(SAMPLE_CELLS // width, 50))
    rows = np.random.default_rng(seed).choice(len(dataset), size, replace=False)
    columns, labels = {column.name: column for column in dataset.columns}, dataset.strata[rows]
    features = Preprocess(impute="mean").encode(dataset.columns, rows)
    values = make_matrix(features, columns, rows)
    varying = np.flatnonzero(np.ptp(values, axis=0) > 0)
    if not len(varying):
        return {}
    # Dividing by the range first keeps the squares of huge values finite.
    scaled = (values[:, varying] - values[:, varying].mean(axis=0)) / np.ptp(values[:, varying], axis=0)
    scaled /= scaled.std(axis=0)
    order = np.argsort(-_between_classes(scaled, labels), kind="stable")[:PROJECTED_FEATURES]
    scaled, ranked = scaled[:, order], [features[position] for position in varying[order]]

    correlations = scaled.T @ scaled / size

    histograms = []
    is_near_copy = np.tril(np.abs(correlations) > NEAR_COPY, -1).any(axis=1)
    for feature in (ranked[position] for position in np.flatnonzero(~is_near_copy)[:HISTOGRAMS]):
        raw = columns[feature.column].values[rows]
        known = ~np.isnan(raw)
        histograms.append(_histogram(feature.make(raw[known]), labels[known]).assign(feature=feature.name))
    tables = {"histograms": pd.concat(histograms).assign(n_rows=size)}
    if len(ranked) > 1:
        tables["feature_space"] = _projection(scaled[:PROJECTED_ROWS], labels[:PROJECTED_ROWS], correlations)
        names = [feature.name for feature in ranked[:CORRELATED]]
        pairs = {"feature_a": np.repeat(names, len(names)), "feature_b": np.tile(names, len(names))}
        tables["correlations"] = pd.DataFrame(pairs | {"r": correlations[:CORRELATED, :CORRELATED].ravel()})
    return tables


def _between_classes(scaled: Matrix, labels: Labels) -> Vector:
    return np.sum([(labels == c).mean() * scaled[labels == c].mean(axis=0) ** 2 for c in np.unique(labels)], axis=0)


def _histogram(values: Vector, labels: Labels) -> pd.DataFrame:
    """Each class's share of rows by bin. The outer bins also take the farthest hundredth on their side."""
    low, high = np.quantile(values, [0.01, 0.99], method="nearest")
    if low == high:
        low, high = values.min(), values.max()
    if (values == values.round()).all() or low == high:
        # Bins of whole numbers hold equally many possible answers each.
        step = np.ceil((high - low + 1) / BINS)
        edges = low - 0.5 + step * np.arange(np.ceil((high - low + 1) / step) + 1)
    else:
        edges = np.linspace(low, high, BINS + 1)
    classes = np.unique(labels)
    counts = np.array([np.histogram(values[labels == label].clip(low, high), edges)[0] for label in classes])
    return pd.DataFrame(
        {
            "class": classes.repeat(len(edges) - 1),
            "left": np.tile(edges[:-1], len(classes)),
            "right": np.tile(edges[1:], len(classes)),
            "share": (counts / counts.sum(axis=1, keepdims=True)).ravel(),
        }
    )


def _projection(scaled: Matrix, labels: Labels, correlations: Matrix) -> pd.DataFrame:
    variances, axes = np.linalg.eigh(correlations)
    (x, y), shares = (scaled @ axes[:, [-1, -2]]).T, variances / variances.sum()
    return pd.DataFrame({"class": labels, "x": x, "y": y, "x_share": shares[-1], "y_share": shares[-2]})
