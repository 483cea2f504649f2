"""What a model is, and what it may ask of the fold that it runs in."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from itertools import product
from typing import Annotated, Any, ClassVar, Literal, Protocol, Self, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, ValidationError, model_validator

from stressbench.arrays import Labels, Matrix, Rows
from stressbench.cache import digest
from stressbench.components.preprocess import Preprocess
from stressbench.components.selectors import Selector, selectors
from stressbench.data.dataset import Column, Dataset
from stressbench.data.names import matching
from stressbench.errors import UserError, under
from stressbench.registry import Component, Registry
from stressbench.settings import Name, OneOrMore, describe, reject

T = TypeVar("T")
Phase: TypeAlias = Literal["fit", "predict"]

MOST_CANDIDATES = 10_000


class Classifier(Protocol):
    """A fitted scikit-learn-style classifier. `predict_proba` and `decision_function` are used if present."""

    @property
    def classes_(self) -> Labels: ...

    def predict(self, features: Matrix) -> Labels: ...


@dataclass(frozen=True, eq=False)
class Prediction:
    """Matrices have a column for every class of the dataset, also those absent from the training rows."""

    labels: Labels
    probabilities: Matrix | None = None
    margins: Matrix | None = None  # for models that rank rows but give no probabilities
    details: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # further tables for the run folder

    @property
    def scores(self) -> Matrix | None:
        return self.margins if self.probabilities is None else self.probabilities

    @classmethod
    def from_probabilities(cls, probabilities: Matrix) -> Self:
        return cls(probabilities.argmax(axis=1), probabilities)

    @classmethod
    def of(cls, classifier: Any, features: Matrix, n_classes: int) -> Self:
        labels = np.asarray(classifier.predict(features), dtype=np.intp)
        if hasattr(classifier, "predict_proba"):
            probabilities = np.zeros((len(labels), n_classes))
            probabilities[:, classifier.classes_] = classifier.predict_proba(features)
            return cls(labels, probabilities)
        if hasattr(classifier, "decision_function"):
            found = classifier.decision_function(features)
            margins = np.full((len(labels), n_classes), -np.inf)
            margins[:, classifier.classes_] = np.column_stack([-found, found]) if found.ndim == 1 else found
            return cls(labels, margins=margins)
        return cls(labels)


class Workspace(Protocol):
    """One fold after imputing, encoding, selecting, scaling and balancing. It holds no test label."""

    @property
    def features(self) -> Matrix:
        """The training rows. Other models read them too, so they must not be changed."""

    @property
    def labels(self) -> Labels: ...

    @property
    def rows(self) -> Rows:
        """Where each training row stands in the dataset."""

    @property
    def test(self) -> Matrix: ...

    @property
    def classes(self) -> Sequence[object]: ...

    @property
    def seed(self) -> int:
        """The same for every model on these training rows."""

    @property
    def threads(self) -> int:
        """How many a model may use, where that cannot change its result."""

    @property
    def peers(self) -> Sequence["Model"]:
        """Every model that may run on these same matrices, so that one computation can serve them all."""

    def shared(self, key: Hashable, compute: Callable[[], T], phase: Phase) -> T:
        """Compute a value once for all peers, and charge its time to each that asks.

        A `fit` value may depend on the training rows only; a `predict` value on the test rows too.
        """

    def fitted(self, model: "Model") -> Any:
        """`model.fit` on these rows. It is kept only while the current candidate runs."""

    def predicted(self, model: "Model") -> Prediction:
        """`model.predict` on these rows, computed once."""

    def inner(self, folds: int) -> list[tuple["Workspace", Rows, Labels]]:
        """Inner folds, prepared from their own training rows, each with its test rows and their labels."""


class Model(Component):
    """A classifier with the steps that lead up to it. Steps that it leaves unset are the experiment's."""

    features: OneOrMore[Name] | None = None
    """This model's own columns, as names or patterns."""
    selector: Annotated[Selector, selectors] | None = None
    """This model's own selector; `null` for none."""
    preprocess: Preprocess = Preprocess()
    """This model's own preprocessing."""
    smooth: NonNegativeFloat = 0
    """Average each prediction with the same person's over this many past seconds."""
    search: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    """Values to choose from inside each training set, by parameter. Keys such as `selector.k` work too."""

    #: Whether the work happens outside the interpreter lock. If so, folds run in threads, which start at once.
    threaded: ClassVar[bool] = False

    @abstractmethod
    def fit(self, work: Workspace) -> Classifier: ...

    def predict(self, work: Workspace) -> Prediction:
        """Label the test rows. A fast path overrides this, and must give exactly what `fit` would."""
        return Prediction.of(work.fitted(self), work.test, len(work.classes))

    def libraries(self, n_features: int) -> list[str]:
        """Modules to import before the clock starts and threads are limited."""
        return []

    def columns(self, dataset: Dataset) -> list[Column]:
        if self.features is None:
            return list(dataset.columns)
        with under("features"):
            names = set(matching(self.features, [column.name for column in dataset.columns]))
        return [column for column in dataset.columns if column.name in names]

    def check(self, dataset: Dataset) -> None:
        """Raise a `UserError` for whatever would stop every fit on this dataset."""
        if self.smooth and dataset.time is None:
            raise UserError("smoothing needs times. Name the dataset's `time` column.", at=("smooth",))
        width = sum(column.width for column in self.columns(dataset))
        if self.selector and self.selector.k > width:
            problem = f"cannot keep {self.selector.k} features out of {width}. Write `k: {width}` or less."
            raise UserError(problem, at=("selector", "k"))

    def parameters(self) -> dict[str, Any]:
        """The settings of the classifier itself."""
        return self.model_dump(mode="json", exclude=set(Model.model_fields))

    def dump(self) -> dict[str, Any]:
        # An unset step stays unset, so that it still follows the experiment's.
        unset = Model.model_fields.keys() - self.model_fields_set
        return {"type": self.type, **self.parameters()} | {
            key: value for key, value in super().dump().items() if key not in unset
        }

    @cached_property
    def identity(self) -> str:
        """Equal for models that fit the same classifier, given the same matrices."""
        return digest(self.type, self.parameters())

    def grid(self) -> list[dict[str, Any]]:
        """The settings to try, in the order of scikit-learn's ParameterGrid; ties go to the first."""
        keys = sorted(self.search)
        return [dict(zip(keys, values, strict=True)) for values in product(*(self.search[key] for key in keys))]

    @cached_property
    def candidates(self) -> list[Self]:
        """The model at each point of its grid."""
        found = []
        for point in self.grid():
            try:
                found.append(self.updated({**point, "search": {}}))
            except ValidationError as error:
                key, message = describe(error, self.dump() | point)[0]
                blamed = [name for name in point if key and name.split(".")[0] == key[0]]
                reject(message, "search", *blamed[:1])
        return found

    @model_validator(mode="after")
    def _limit_the_grid(self) -> Self:
        size = np.prod([float(len(values)) for values in self.search.values()])
        if size > MOST_CANDIDATES:
            reject(
                f"the grid has {size:,.0f} points, and the limit is {MOST_CANDIDATES:,}. Thin it out.",
                "search",
            )
        return self


models: Registry[Model] = Registry("model", __name__)


class ScikitLearnModel(Model):
    """A model whose fields are parameters of a scikit-learn estimator, with the same names and defaults."""

    estimator: ClassVar[str]  # its import path

    def libraries(self, n_features: int) -> list[str]:
        return [self.estimator.rpartition(".")[0]]

    def build(self, seed: int) -> Any:
        module, _, name = self.estimator.rpartition(".")
        estimator = getattr(import_module(module), name)(**self.parameters())
        if estimator.get_params(deep=False).get("random_state", seed) is None:
            estimator.set_params(random_state=seed)
        return estimator

    def fit(self, work: Workspace) -> Classifier:
        return self.build(work.seed).fit(work.features, work.labels)
