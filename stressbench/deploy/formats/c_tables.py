"""A classifier as the tables of a C file, in full precision. The lines that read them are in `templates/parts.c`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

from stressbench.components.models.ordinal import ProportionalOdds
from stressbench.errors import UserError

# 8 MB of tables: more than a microcontroller's flash, and slow to compile.
MOST_CUTS = 500_000


@dataclass(frozen=True)
class Part:
    """One C function from features to class shares, or to one number."""

    kind: str  # its macro in the template
    tables: dict[str, Any]


def parts_of(classifier: Any) -> list[Part]:
    """Each part comes after those that it calls, so the last is the whole."""
    parts: list[Part] = []
    _add(classifier, parts)
    return parts


def _add(classifier: Any, parts: list[Part]) -> int:
    parts.append(BUILDERS[type(classifier)](classifier, parts))
    return len(parts) - 1


def _trees(classifier: Any, parts: list[Part]) -> Part:
    trees = [member.tree_ for member in getattr(classifier, "estimators_", [classifier])]
    if (cut_count := sum(tree.node_count // 2 for tree in trees)) > MOST_CUTS:
        raise UserError(
            f"the trees have {cut_count:,} cuts, and the limit for C is {MOST_CUTS:,}. "
            "Give the model a `max_leaf_nodes` or fewer trees, or use --format onnx."
        )
    nodes: list[tuple[Any, ...]] = []
    roots: list[int] = []
    leaves: dict[tuple[float, ...], int] = {}
    for tree in trees:
        is_cut = tree.children_left >= 0
        # Each node's place among all the trees' cuts, or for a leaf, a negative number. Equal leaves share one.
        places = len(nodes) + np.cumsum(is_cut) - 1
        places[~is_cut] = [~leaves.setdefault(tuple(shares), len(leaves)) for shares in tree.value[~is_cut, 0].tolist()]
        roots.append(places[0])
        children = places[tree.children_left], places[tree.children_right]
        columns = _rounded_down(tree.threshold), *children, tree.feature, tree.missing_go_to_left
        nodes += zip(*(column[is_cut] for column in columns), strict=True)
    nodes = nodes or [(np.float32(0), -1, -1, 0, 0)]  # C has no empty arrays
    index = "int16_t" if max(len(nodes), len(leaves)) < 2**15 else "int32_t"
    return Part("trees", {"nodes": nodes, "roots": roots, "leaves": list(leaves), "index": index})


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """scikit-learn compares a float with a double. The largest float not above that double cuts alike."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def _bayes(classifier: GaussianNB, parts: list[Part]) -> Part:
    with np.errstate(divide="ignore"):
        offsets = np.log(classifier.class_prior_) - 0.5 * np.log(2 * np.pi * classifier.var_).sum(axis=1)
    return Part("bayes", {"offsets": offsets, "means": classifier.theta_, "variances": classifier.var_})


def _linear(classifier: Any, parts: list[Part]) -> Part:
    return Part("linear", {"offsets": classifier.intercept_, "weights": classifier.coef_})


def _line(regressor: Any, parts: list[Part]) -> Part:
    return Part("line", {"offset": regressor.intercept_, "weights": regressor.coef_})


def _ordinal(odds: ProportionalOdds, parts: list[Part]) -> Part:
    return Part("ordinal", {"weights": odds.weights, "thresholds": odds.thresholds})


def _vote(classifier: VotingClassifier | VotingRegressor, parts: list[Part]) -> Part:
    members = [_add(member, parts) for member in classifier.estimators_]
    weights = np.array(classifier.weights or [1] * len(members), dtype=float)
    ballots = list(zip(members, weights, strict=True))
    return Part(
        "vote", {"ballots": ballots, "total": weights.sum(), "soft": getattr(classifier, "voting", "soft") == "soft"}
    )


BUILDERS = {
    DecisionTreeClassifier: _trees,
    ExtraTreeClassifier: _trees,
    RandomForestClassifier: _trees,
    ExtraTreesClassifier: _trees,
    GaussianNB: _bayes,
    LogisticRegression: _linear,
    LinearDiscriminantAnalysis: _linear,
    VotingClassifier: _vote,
    ProportionalOdds: _ordinal,
    **dict.fromkeys([DecisionTreeRegressor, RandomForestRegressor, ExtraTreesRegressor], _trees),
    **dict.fromkeys([Ridge, ElasticNet, LinearRegression], _line),
    VotingRegressor: _vote,
}
