"""What a vote and a stack have in common: members, fitted on the same matrices as the stand-alone models."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from stressbench.arrays import Labels, Matrix
from stressbench.cache import digest
from stressbench.components.labelling import label_by_name
from stressbench.components.models import Model, Prediction, Workspace, models
from stressbench.components.models.sklearn_model import ScikitLearnParameters
from stressbench.datasets.dataset import Dataset
from stressbench.errors import under
from stressbench.settings import Name, reject
from stressbench.targets.target import Target


def _refuse_own_steps(member: Model) -> Model:
    if member.reads_context:
        reject(
            f"`{member.type}` reads more than the features, which are all that a vote or a stack is given. Remove it."
        )
    # Even at its default, a member's selector or preprocessing would differ from that of the model around it.
    own = [key for key, step in Model.model_fields.items() if getattr(member, key) != step.default]
    for key in [*own, *sorted(member.model_fields_set & {"selector", "preprocess"})]:
        example = ", with keys such as `estimators.LABEL.max_depth`" if key == "search" else ""
        reject(f"a member cannot have its own `{key}`. Write it on the vote or stack that holds it{example}.", key)
    return member


Member = Annotated[Model, models, AfterValidator(_refuse_own_steps)]
Members = Annotated[
    dict[Name, Member],
    Field(min_length=1),
    BeforeValidator(label_by_name, json_schema_input_type=dict[str, Member] | list[Member]),
]


class Combination(ScikitLearnParameters):
    takes_gaps = True  # its members say for themselves

    estimators: Members
    """The members by label, or a list of them. They share this model's features, selector and preprocessing."""

    def members(self) -> list[Model]:
        return [part for member in self.estimators.values() for part in (member, *member.members())]

    def sklearn_types(self, target: Target) -> set[type]:
        return (
            super()
            .sklearn_types(target)
            .union(*(part.sklearn_types(target) for part in list(self.walk())[1:] if isinstance(part, Model)))
        )

    def borrowed_fits(self) -> list[Model]:
        return [fit for member in self.estimators.values() for fit in member.borrowed_fits()]

    @cached_property
    def identity(self) -> str:
        # The order of the members counts, which a hash of their mapping would lose.
        members = [member.identity for member in self.estimators.values()]
        return digest(self.type, self.parameters() | {"estimators": members})

    def check(self, dataset: Dataset) -> None:
        super().check(dataset)
        steps = {"features": self.features, "selector": self.selector, "preprocess": self.preprocess}
        for label, member in self.estimators.items():
            with under("estimators", label):
                member.model_copy(update=steps).check(dataset)

    def assemble(self, work: Workspace, **arguments: Any) -> Any:
        """A scikit-learn ensemble that holds the fitted members, without fitting them again."""
        from sklearn.utils import Bunch

        n_classes = len(work.classes)
        fitted = {label: EveryClass.of(work.fitted(member), n_classes) for label, member in self.estimators.items()}
        ensemble = self.estimator_type(work.target)(list(fitted.items()), **arguments)
        ensemble.estimators_, ensemble.named_estimators_ = list(fitted.values()), Bunch(**fitted)
        if n_classes:
            ensemble.classes_ = np.arange(n_classes)
        return ensemble


def finite_margins(margins: Matrix) -> Matrix:
    """As `decision_function` gives them. A class that was never seen ties with the least likely one."""
    lowest = np.where(np.isfinite(margins), margins, np.inf).min(axis=1, keepdims=True)
    return np.maximum(margins, lowest)[:, 1] if margins.shape[1] == 2 else np.maximum(margins, lowest)


@dataclass(frozen=True)
class EveryClass:
    """A member that was trained without some class, with a column for it, so that all members line up."""

    classifier: Any
    classes_: Labels

    @classmethod
    def of(cls, classifier: Any, n_classes: int) -> Self | Any:
        return (
            classifier
            if len(getattr(classifier, "classes_", ())) == n_classes
            else cls(classifier, np.arange(n_classes))
        )

    def predict(self, features: Matrix) -> Labels:
        return self.classifier.predict(features)

    def predict_proba(self, features: Matrix) -> Matrix | None:
        return Prediction.of(self.classifier, features, len(self.classes_)).probabilities

    def decision_function(self, features: Matrix) -> Matrix | None:
        margins = Prediction.of(self.classifier, features, len(self.classes_)).margins
        return None if margins is None else finite_margins(margins)
