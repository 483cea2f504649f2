"""Prepare a fold for a model. Only training rows reach anything that learns."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from stressbench.arrays import Labels, Matrix, Rows, Vector
from stressbench.cache import digest
from stressbench.components.models import Model, Phase, Prediction, Workspace
from stressbench.components.preprocess import Feature, make_matrix
from stressbench.components.splits.folds import Fold
from stressbench.data.dataset import Column, Dataset
from stressbench.engine.ledger import Ledger

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Prepared:
    """The fitted steps before a model, and the training rows after them."""

    inputs: list[Feature]  # in the table's order
    chosen: list[str]  # their names, best first
    ranking: dict[str, float]  # the selector's score for every feature
    features: Matrix
    labels: Labels
    rows: Rows


@dataclass(frozen=True, eq=False)
class FoldContext:
    """What all the models of one fold have in common."""

    dataset: Dataset
    fold: Fold
    base_seed: int
    models: Sequence[Model]
    threads: int = 1
    ledger: Ledger = field(default_factory=Ledger)

    @cached_property
    def train(self) -> Rows:
        return self.fold.train

    @cached_property
    def seed(self) -> int:
        return self.fold.seed(self.dataset, self.base_seed)

    @cached_property
    def peers(self) -> dict[str, list[Model]]:
        """The models, and those inside them, by the preparation that they run on."""
        found: dict[str, list[Model]] = {}
        for model in self.models:
            members = [part for part in model.walk() if isinstance(part, Model)]
            found.setdefault(preparation_key(self.dataset, model), []).extend(members)
        return found


def preparation_key(dataset: Dataset, model: Model) -> str:
    names = [column.name for column in model.columns(dataset)]
    return digest(names, model.preprocess.model_dump(), model.selector and model.selector.dump())


@dataclass(frozen=True, eq=False)
class FoldWorkspace:
    """The `Workspace` of `owner`, the model whose steps prepare the fold."""

    context: FoldContext
    owner: Model
    scores_training_rows: bool = False

    @property
    def features(self) -> Matrix:
        return self.prepared.features

    @property
    def labels(self) -> Labels:
        return self.prepared.labels

    @property
    def rows(self) -> Rows:
        return self.prepared.rows

    @property
    def test(self) -> Matrix:
        rows = self.context.train if self.scores_training_rows else self.context.fold.test
        return self.shared(
            "test rows", lambda: _frozen(make_matrix(self.prepared.inputs, self._columns, rows)), "predict"
        )

    @property
    def classes(self) -> Sequence[object]:
        return self.context.dataset.classes

    @property
    def seed(self) -> int:
        return self.context.seed

    @property
    def threads(self) -> int:
        return self.context.threads

    @property
    def peers(self) -> Sequence[Model]:
        return self.context.peers[self._preparation]

    @property
    def prepared(self) -> Prepared:
        return self.shared("prepared", self._prepare, "fit")

    def shared(self, key: Hashable, compute: Callable[[], T], phase: Phase) -> T:
        rows = self.scores_training_rows if phase == "predict" else None
        return self.context.ledger.get((self.context.fold, self._preparation, rows, key), compute, phase)

    def fitted(self, model: Model) -> Any:
        key = (self.context.fold, self._preparation, model.identity)
        return self.context.ledger.get(key, lambda: model.fit(self), "fit", transient=True)

    def predicted(self, model: Model) -> Prediction:
        return self.shared(("predicted", model.identity), lambda: model.predict(self), "predict")

    def inner(self, folds: int) -> list[tuple[Workspace, Rows, Labels]]:
        context = self.context

        def split() -> list[FoldContext]:
            inner = context.fold.inner(context.dataset, folds, context.base_seed)
            return [replace(context, fold=fold) for fold in inner]

        return [
            (FoldWorkspace(part, self.owner), part.fold.test, context.dataset.labels.codes[part.fold.test])
            for part in context.ledger.get((context.fold, "inner", folds), split, "fit")
        ]

    @cached_property
    def _preparation(self) -> str:
        return preparation_key(self.context.dataset, self.owner)

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {column.name: column for column in self.owner.columns(self.context.dataset)}

    def _prepare(self) -> Prepared:
        context, preprocess, selector = self.context, self.owner.preprocess, self.owner.selector
        train, columns = context.train, self._columns
        labels = context.dataset.labels.codes[train]
        encoding = (context.fold, tuple(columns), preprocess.impute)
        encoded = context.ledger.get(encoding, lambda: preprocess.encode([*columns.values()], train), "fit")
        names = [feature.name for feature in encoded]
        kept, ranking = list(range(len(encoded))), {}
        if selector:

            def rank() -> Vector:
                return selector.scores(make_matrix(encoded, columns, train), labels, context.seed)

            method = selector.type, selector.model_dump_json(exclude=set(selector.cutoffs))
            scores = context.ledger.get((encoding, method), rank, "fit")
            kept, ranking = (
                selector.keep(scores, names).tolist(),
                dict(zip(names, scores.tolist(), strict=True)),
            )
        inputs = [preprocess.finish(encoded[i], columns[encoded[i].column], train) for i in sorted(kept)]
        features, labels, origins = preprocess.resample(make_matrix(inputs, columns, train), labels, context.seed)
        return Prepared(inputs, [names[i] for i in kept], ranking, _frozen(features), labels, train[origins])


def _frozen(matrix: Matrix) -> Matrix:
    matrix.flags.writeable = False
    return matrix
