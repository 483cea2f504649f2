"""Boosted trees."""

from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from stressbench.arrays import Rows
from stressbench.components.models import Classifier, Prediction, Workspace, inner_splits, models
from stressbench.components.models.sklearn_model import HOLDS_OUT_ROWS, ClassWeight, GrowingModel
from stressbench.components.models.trees import Fraction, TreeModel
from stressbench.errors import UserError

# Where scikit-learn's `early_stopping: auto` sets in.
MOST_ROWS_WITHOUT_STOPPING = 10_000


class Boosting(GrowingModel):
    def predict_at(self, sizes: Sequence[int], fitted: Any, work: Workspace) -> list[Prediction]:
        whole, found = work.target.predict(fitted, work.test), {}
        stages = zip(fitted.staged_predict(work.test), fitted.staged_predict_proba(work.test), strict=True)
        for size, (labels, shares) in enumerate(islice(stages, max(sizes[:-1], default=0)), start=1):
            if size in sizes:
                found[size] = Prediction(labels, shares @ np.eye(len(work.classes))[fitted.classes_])
        # Boosting may have stopped before it reached a size.
        return [found.get(size, whole) for size in sizes]


@models.register("gradient_boosting")
class GradientBoosting(TreeModel, Boosting):
    """Gradient-boosted trees. Past some ten thousand rows, `hist_gradient_boosting` is far quicker."""

    estimator = "sklearn.ensemble.GradientBoostingClassifier"
    example = {"n_estimators": 5}
    refused = dict.fromkeys(
        ["n_iter_no_change", "validation_fraction", "tol"],
        f"to stop early, {HOLDS_OUT_ROWS} Search over `n_estimators`, or use `hist_gradient_boosting`.",
    ) | {"criterion": "it has no effect, and scikit-learn is dropping it. Remove it."}

    n_estimators: PositiveInt = 100
    learning_rate: NonNegativeFloat = 0.1
    subsample: Fraction = 1.0
    max_depth: PositiveInt | None = 3


@models.register("adaboost")
class AdaBoost(Boosting):
    """AdaBoost (SAMME) over decision trees."""

    estimator = "sklearn.ensemble.AdaBoostClassifier"
    refused = {"estimator": "it always boosts decision trees. Write their depth as `max_depth`."}
    example = {"n_estimators": 5}

    n_estimators: PositiveInt = 50
    learning_rate: PositiveFloat = 1.0
    max_depth: PositiveInt | None = 1
    """The depth of each tree; 1 gives stumps."""
    random_state: NonNegativeInt | None = None

    def arguments(self) -> dict[str, Any]:
        from sklearn.tree import DecisionTreeClassifier

        arguments = self.parameters()
        tree = DecisionTreeClassifier(max_depth=arguments.pop("max_depth"))
        return arguments | {"estimator": tree}


@models.register("hist_gradient_boosting")
class HistGradientBoosting(Boosting):
    """Gradient-boosted trees on binned features, for large tables."""

    estimator = "sklearn.ensemble.HistGradientBoostingClassifier"
    size_parameter = "max_iter"
    takes_gaps = True
    example = {"max_iter": 5, "min_samples_leaf": 5}

    max_iter: PositiveInt = 100
    learning_rate: PositiveFloat = 0.1
    max_leaf_nodes: Annotated[int, Field(ge=2)] | None = 31
    max_depth: PositiveInt | None = None
    min_samples_leaf: PositiveInt = 20
    l2_regularization: NonNegativeFloat = 0.0
    max_features: Fraction = 1.0
    max_bins: Annotated[int, Field(ge=2, le=255)] = 255
    class_weight: ClassWeight = None
    early_stopping: Literal["auto"] | bool = "auto"
    """Stop when the loss on an inner fold stops falling; `auto` does so above 10,000 rows."""
    validation_fraction: Annotated[float, Field(ge=0.01, le=0.5)] = 0.1
    """About the share of the subjects, or else of the rows, in that fold."""
    n_iter_no_change: PositiveInt = 10
    tol: NonNegativeFloat = 1e-7
    random_state: NonNegativeInt | None = None

    def grow(self, estimator: Any, work: Workspace) -> Classifier:
        features, labels = work.features, work.labels
        if isinstance(estimator.class_weight, dict):
            # This estimator looks weights up after it has numbered the training classes from 0.
            estimator.class_weight = dict(enumerate(estimator.class_weight.values()))
        stops = len(labels) > MOST_ROWS_WITHOUT_STOPPING if self.early_stopping == "auto" else self.early_stopping
        if stops and (split := self._validation_split(work)):
            # Left alone, scikit-learn would hold out random rows of the people that it trains on.
            train, held = split
            estimator.set_params(early_stopping=True)
            return estimator.fit(features[train], labels[train], X_val=features[held], y_val=labels[held])
        if self.early_stopping is True:
            raise ValueError("no inner fold leaves every class to train on. Write `early_stopping: false`.")
        return estimator.set_params(early_stopping=False).fit(features, labels)

    def _validation_split(self, work: Workspace) -> tuple[Rows, Rows] | None:
        try:
            splits = inner_splits(work, round(1 / self.validation_fraction))
        except UserError:  # one subject to train on, so none to hold out
            return None
        usable = (split for split in splits if len(split[1]) and np.isin(work.labels, work.labels[split[0]]).all())
        return next(usable, None)
