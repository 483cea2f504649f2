"""Fitted models as plain scikit-learn, so that no file depends on the names of our own classes."""

from collections.abc import Callable
from copy import copy
from functools import singledispatch
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import Bunch

from stressbench.components.kernels import ClassicalKernel, KernelClassifier
from stressbench.components.models import Model, ScikitLearnModel
from stressbench.components.models.estimator import Estimator
from stressbench.components.models.knn import MOST_FEATURES_FOR_A_TREE, Knn
from stressbench.components.models.one_class import OneClassSvm
from stressbench.components.models.perceptron import Perceptron
from stressbench.components.models.stack import Stack
from stressbench.components.models.svm import SupportVectorMachine
from stressbench.components.models.vote import Vote
from stressbench.components.neighbours import NeighbourClassifier, NeighbourIndex
from stressbench.components.neighbours import Vote as NeighbourVote

#: The attribute that marks a stored `KNeighborsClassifier` as one whose tied rows share the vote.
SHARES_TIES = "shares_ties_"


@singledispatch
def stored_types(model: Model) -> set[type]:
    """The classes that this model's fit is stored as. One that is not scikit-learn's underneath gives its own."""
    return {type(model)}


@stored_types.register
def _(model: ScikitLearnModel) -> set[type]:
    return {_imported(model.estimator)}


@stored_types.register
def _(model: Estimator) -> set[type]:
    return {_imported(model.import_path)}


@stored_types.register
def _(model: SupportVectorMachine) -> set[type]:
    return {_imported(model.estimator), *[CalibratedClassifierCV] * model.probability}


@stored_types.register
def _(model: Knn) -> set[type]:
    return {KNeighborsClassifier}


@stored_types.register
def _(model: Perceptron) -> set[type]:
    return {LogisticRegression}


@stored_types.register
def _(model: OneClassSvm) -> set[type]:
    return {Pipeline, Nystroem, RidgeClassifier}


@stored_types.register
def _(model: Vote) -> set[type]:
    return {VotingClassifier}.union(*map(stored_types, model.estimators.values()))


@stored_types.register
def _(model: Stack) -> set[type]:
    return {StackingClassifier}.union(*map(stored_types, [*model.estimators.values(), model.final_estimator]))


def _imported(path: str) -> type:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def as_stored(classifier: Any) -> Any:
    return _with_parts(classifier, _plain)


@singledispatch
def _plain(classifier: Any) -> Any:
    return classifier


@_plain.register
def _(knn: NeighbourClassifier) -> KNeighborsClassifier:
    weights = "distance" if knn.vote.by_distance else "uniform"
    stored = KNeighborsClassifier(knn.vote.neighbours, weights=weights, algorithm="brute", p=knn.index.norm)
    setattr(stored, SHARES_TIES, True)
    return stored.fit(knn.index.features, knn.index.labels)


@_plain.register
def _(one_class: KernelClassifier) -> Pipeline:
    """The kernel with the support vectors, their weighted sum, and a threshold on that."""
    kernel, boundary = one_class.kernel, one_class.machines[one_class.own]
    assert isinstance(kernel, ClassicalKernel)
    support, sign = np.flatnonzero(boundary.weights), 1.0 if boundary.normal == 1 else -1.0
    weighted_sum = Nystroem(kernel.name, n_components=len(support), **kernel.parameters)
    weighted_sum.components_, weighted_sum.normalization_ = kernel.columns[support], boundary.weights[None, support]
    threshold = RidgeClassifier().fit([[0], [1]], [0, 1])
    threshold.coef_, threshold.intercept_ = np.array([sign]), np.array([-sign * boundary.threshold])
    return make_pipeline(weighted_sum, threshold)


def from_stored(classifier: Any) -> Any:
    def ours(part: Any) -> Any:
        if not getattr(part, SHARES_TIES, False):
            return part
        brute = part._fit_X.shape[1] > MOST_FEATURES_FOR_A_TREE
        index = NeighbourIndex(part._fit_X, part._y, len(part.classes_), part.p, brute)
        return NeighbourClassifier(index, NeighbourVote(part.n_neighbors, part.weights == "distance"))

    return _with_parts(classifier, ours)


def _with_parts(classifier: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with each single classifier changed, also those inside votes and stacks."""
    if not isinstance(classifier, VotingClassifier | StackingClassifier):
        return change(classifier)
    ensemble = copy(classifier)
    members = {label: _with_parts(member, change) for label, member in classifier.estimators}
    ensemble.estimators, ensemble.estimators_ = list(members.items()), list(members.values())
    ensemble.named_estimators_ = Bunch(**members)
    if isinstance(ensemble, StackingClassifier):
        ensemble.final_estimator = ensemble.final_estimator_ = _with_parts(ensemble.final_estimator_, change)
    return ensemble
