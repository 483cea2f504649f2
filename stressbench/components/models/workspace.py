"""What a model may ask of the fold that it runs in."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np

from stressbench.arrays import Labels, Matrix, Rows
from stressbench.components.models.prediction import Prediction
from stressbench.components.splits.folds import Fold

if TYPE_CHECKING:
    from stressbench.components.models.model import Model

T = TypeVar("T")
Stage: TypeAlias = Literal["fit", "predict"]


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
    def positive(self) -> int | None:
        """The class that counts as a detection, where the dataset names one."""

    @property
    def keeps_details(self) -> bool:
        """Whether `Prediction.details` reach the run folder. Those of inner folds and training rows do not."""

    @property
    def seed(self) -> int:
        """The same for every model on these training rows."""

    @property
    def threads(self) -> int:
        """How many a model may use, where that cannot change its result."""

    @property
    def peers(self) -> Sequence["Model"]:
        """Every model that may run on these same matrices, so that one computation can serve them all."""

    def shared(self, key: Hashable, compute: Callable[[], T], phase: Stage, transient: bool = False) -> T:
        """Compute a value once for all peers, and charge its time to each that asks.

        A `fit` value may depend on the training rows only; a `predict` value on the test rows too.
        A `transient` one is kept only while the current candidate runs.
        """

    def fitted(self, model: "Model") -> Any:
        """`model.fit` on these rows. It is kept only while the current candidate runs."""

    def predicted(self, model: "Model") -> Prediction:
        """`model.predict` on these rows, computed once."""

    def inner(self, folds: int) -> list[tuple["Workspace", Rows, Labels]]:
        """Inner folds, prepared from their own training rows, each with its test rows and their labels."""

    def inner_folds(self, folds: int) -> list[Fold]:
        """The same folds, as rows of the dataset. They keep whole whatever the outer split keeps whole."""


def inner_splits(work: Workspace, folds: int) -> list[tuple[Rows, Rows]]:
    """The inner folds as positions in `work.features`, for a scikit-learn `cv`."""
    return [
        (np.flatnonzero(np.isin(work.rows, fold.train)), np.flatnonzero(np.isin(work.rows, fold.test)))
        for fold in work.inner_folds(folds)
    ]
