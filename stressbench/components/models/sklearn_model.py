"""Models that are scikit-learn estimators."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import PositiveFloat

from stressbench.cache import digest
from stressbench.components.models.counterpart import ScikitLearnParameters
from stressbench.components.models.prediction import Classifier, Prediction
from stressbench.components.models.workspace import Workspace
from stressbench.datasets.dataset import Dataset
from stressbench.errors import under
from stressbench.settings import Name
from stressbench.tables.names import find

#: A mapping goes by the user's own labels. A class that it leaves out has a weight of 1.
ClassWeight = Literal["balanced"] | dict[Name, PositiveFloat] | None


class ScikitLearnModel(ScikitLearnParameters):
    """A model that scikit-learn's estimator fits."""

    def libraries(self, n_features: int) -> list[str]:
        return [self.estimator.rpartition(".")[0]]

    def arguments(self) -> dict[str, Any]:
        """What the estimator is constructed with."""
        return self.parameters()

    def check(self, dataset: Dataset) -> None:
        super().check(dataset)
        self._class_weights(dataset.classes)

    def build(self, work: Workspace) -> Any:
        estimator = self.estimator_type()(**self.arguments())
        if getattr(estimator, "random_state", work.seed) is None:
            estimator.random_state = work.seed
        if weights := self._class_weights(work.classes):
            estimator.class_weight = {code: weights.get(code, 1.0) for code in np.unique(work.labels).tolist()}
        return estimator

    def fit(self, work: Workspace) -> Classifier:
        return self.build(work).fit(work.features, work.labels)

    def _class_weights(self, classes: Sequence[object]) -> dict[int, float]:
        """The weights that a `class_weight` mapping gives, by the code of each class."""
        written = getattr(self, "class_weight", None)
        if not isinstance(written, dict):
            return {}
        with under("class_weight"):
            return {find("class", label, classes): weight for label, weight in written.items()}


class GrowingModel(ScikitLearnModel):
    """An ensemble whose first n trees are the ensemble of size n, so that one fit serves every size."""

    size_parameter: ClassVar[str] = "n_estimators"

    @abstractmethod
    def predict_at(self, sizes: Sequence[int], fitted: Any, work: Workspace) -> list[Prediction]:
        """What the first trees of a fitted ensemble predict, for each of these rising sizes."""

    def fit(self, work: Workspace) -> Classifier:
        from sklearn import config_context

        # The fields are valid already, and on small tables checking them again for each tree is much of the fit.
        with config_context(skip_parameter_validation=True):
            return self.grow(self.build(work), work)

    def grow(self, estimator: Any, work: Workspace) -> Classifier:
        return estimator.fit(work.features, work.labels)

    def predict(self, work: Workspace) -> Prediction:
        alike = [peer for peer in work.peers if isinstance(peer, GrowingModel) and peer._family == self._family]
        by_size = {peer._size: peer for peer in [self, *alike]}
        sizes = tuple(sorted(by_size))
        predictions = work.shared(
            ("every size", self._family, sizes),
            lambda: self.predict_at(sizes, work.fitted(by_size[sizes[-1]]), work),
            "predict",
        )
        return predictions[sizes.index(self._size)]

    @property
    def _size(self) -> int:
        return getattr(self, self.size_parameter)

    @cached_property
    def _family(self) -> str:
        return digest(self.type, self.parameters() | {self.size_parameter: None})
