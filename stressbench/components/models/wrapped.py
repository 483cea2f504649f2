"""Models that are scikit-learn estimators."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar

from stressbench.cache import digest
from stressbench.components.models.model import Model
from stressbench.components.models.prediction import Classifier, Prediction
from stressbench.components.models.workspace import Workspace


class ScikitLearnModel(Model):
    """A model whose fields are parameters of a scikit-learn estimator, with the same names and defaults."""

    estimator: ClassVar[str]  # its import path

    def libraries(self, n_features: int) -> list[str]:
        return [self.estimator.rpartition(".")[0]]

    def arguments(self) -> dict[str, Any]:
        """What the estimator is constructed with."""
        return self.parameters()

    def build(self, seed: int) -> Any:
        module, _, name = self.estimator.rpartition(".")
        estimator = getattr(import_module(module), name)(**self.arguments())
        if estimator.get_params(deep=False).get("random_state", seed) is None:
            estimator.set_params(random_state=seed)
        return estimator

    def fit(self, work: Workspace) -> Classifier:
        return self.build(work.seed).fit(work.features, work.labels)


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
            return self.grow(self.build(work.seed), work)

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
