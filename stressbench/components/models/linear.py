"""Models with a closed form or a convex fit."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from stressbench.components.models import ScikitLearnModel, models
from stressbench.settings import reject


@models.register("logistic_regression")
class LogisticRegression(ScikitLearnModel):
    """Logistic regression; multinomial with more than two classes."""

    estimator = "sklearn.linear_model.LogisticRegression"
    threaded = True

    C: PositiveFloat = 1.0
    l1_ratio: Annotated[float, Field(ge=0, le=1)] = 0.0
    solver: Literal["lbfgs", "newton-cg", "newton-cholesky", "sag", "saga"] = "lbfgs"
    max_iter: PositiveInt = 100
    tol: NonNegativeFloat = 1e-4
    fit_intercept: bool = True
    class_weight: Literal["balanced"] | None = None
    random_state: NonNegativeInt | None = None

    @model_validator(mode="after")
    def _check_solver(self) -> Self:
        if self.l1_ratio > 0 and self.solver != "saga":
            reject(f"the {self.solver} solver has no L1 penalty. Write `solver: saga`.", "l1_ratio")
        return self


@models.register("gaussian_nb")
class GaussianNaiveBayes(ScikitLearnModel):
    """Naive Bayes with a normal distribution for each feature and class."""

    estimator = "sklearn.naive_bayes.GaussianNB"
    threaded = True

    var_smoothing: NonNegativeFloat = 1e-9
    priors: list[NonNegativeFloat] | None = None


@models.register("lda")
class LinearDiscriminant(ScikitLearnModel):
    """Linear discriminant analysis: normal classes with one covariance."""

    estimator = "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"
    threaded = True

    solver: Literal["svd", "lsqr", "eigen"] = "svd"
    shrinkage: Literal["auto"] | Annotated[float, Field(ge=0, le=1)] | None = None
    priors: list[NonNegativeFloat] | None = None
    tol: NonNegativeFloat = 1e-4

    @model_validator(mode="after")
    def _check_solver(self) -> Self:
        if self.shrinkage is not None and self.solver == "svd":
            reject("the svd solver cannot shrink. Write `solver: lsqr`.", "shrinkage")
        return self
