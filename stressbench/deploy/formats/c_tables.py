"""A classifier as the tables and functions of a C file.

emlearn lays out the trees. Its own C would change the answers: it rounds thresholds to integers or six decimals,
rounds leaves to a byte, and leaves out naive Bayes's priors. So the tables keep full precision, and the few lines
that walk them are in `templates/parts.c`.
"""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from stressbench.errors import UserError

# 8 MB of tables: more than a microcontroller's flash, and slow to compile.
MOST_CUTS = 500_000


@dataclass(frozen=True)
class Part:
    """One C function from features to class shares."""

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
    # Importing emlearn makes numpy raise on every underflow.
    with np.errstate():
        from emlearn.trees import flatten_tree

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
        # Numbers stand in for thresholds and leaves, which emlearn then carries through unrounded.
        numbers = np.arange(tree.node_count)
        shape = {name: getattr(tree, name) for name in ("node_count", "children_left", "children_right", "feature")}
        cuts, ends = flatten_tree(SimpleNamespace(**shape, threshold=numbers, value=numbers[:, None, None]), "value")
        places = [leaves.setdefault(tuple(shares), len(leaves)) for shares in tree.value[ends, 0].tolist()]
        thresholds, gap_goes_left, root = _rounded_down(tree.threshold), tree.missing_go_to_left, len(nodes)
        roots.append(root)
        for feature, number, *children in cuts:
            left, right = (root + child if child >= 0 else ~places[~child] for child in children)
            nodes.append((thresholds[number], left, right, feature, gap_goes_left[number]))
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


def _vote(classifier: VotingClassifier, parts: list[Part]) -> Part:
    members = [_add(member, parts) for member in classifier.estimators_]
    weights = np.array(classifier.weights or [1] * len(members), dtype=float)
    ballots = list(zip(members, weights, strict=True))
    return Part("vote", {"ballots": ballots, "total": weights.sum(), "soft": classifier.voting == "soft"})


BUILDERS = {
    DecisionTreeClassifier: _trees,
    ExtraTreeClassifier: _trees,
    RandomForestClassifier: _trees,
    ExtraTreesClassifier: _trees,
    GaussianNB: _bayes,
    LogisticRegression: _linear,
    LinearDiscriminantAnalysis: _linear,
    VotingClassifier: _vote,
}
