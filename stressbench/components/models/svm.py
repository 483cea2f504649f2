"""Support vector machines."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from stressbench.components.models import Classifier, ScikitLearnModel, Workspace, inner_splits, models
from stressbench.components.models.sklearn_model import ClassWeight
from stressbench.targets.target import EVERY_KIND, Target

CALIBRATION_FOLDS = 5


@models.register("svm")
class SupportVectorMachine(ScikitLearnModel):
    """A support vector machine, one against one. Its time grows with the square of the rows, or faster."""

    estimator, regressor = "sklearn.svm.SVC", "sklearn.svm.SVR"
    targets = EVERY_KIND
    holds_training_rows = True

    C: PositiveFloat = 1.0
    kernel: Literal["rbf", "linear", "poly", "sigmoid"] = "rbf"
    gamma: Literal["scale", "auto"] | NonNegativeFloat = "scale"
    degree: NonNegativeInt = 3
    coef0: float = 0.0
    epsilon: NonNegativeFloat = 0.1
    tol: PositiveFloat = 1e-3
    max_iter: Annotated[int, Field(ge=-1)] = -1
    class_weight: ClassWeight = None
    shrinking: bool = True
    cache_size: PositiveFloat = 200
    random_state: NonNegativeInt | None = None
    probability: bool = False
    """Turn margins into probabilities, by sigmoids fitted on five inner folds that keep subjects whole."""

    @property
    def gives_probabilities(self) -> bool:
        return self.probability

    def libraries(self, n_features: int) -> list[str]:
        return [*super().libraries(n_features), *(["sklearn.calibration"] if self.probability else [])]

    def sklearn_types(self, target: Target) -> set[type]:
        from sklearn.calibration import CalibratedClassifierCV

        return super().sklearn_types(target) | ({CalibratedClassifierCV} if self.probability else set())

    def arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self.parameters().items() if name != "probability"}

    def fit(self, work: Workspace) -> Classifier:
        if not self.probability:
            return super().fit(work)
        from sklearn.calibration import CalibratedClassifierCV

        splits = [split for split in inner_splits(work, CALIBRATION_FOLDS) if len(split[1])]
        calibrated = CalibratedClassifierCV(self.build(work), cv=splits, ensemble=False)
        return calibrated.fit(work.features, work.labels).set_params(cv=None)
