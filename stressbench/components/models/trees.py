"""Decision trees."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from stressbench.components.models import ScikitLearnModel, models
from stressbench.components.models.sklearn_model import ClassWeight
from stressbench.settings import Share

Fraction = Annotated[float, Field(gt=0, le=1)]
MaxFeatures = PositiveInt | Fraction | Literal["sqrt", "log2"] | None


class TreeModel(ScikitLearnModel):
    """The parameters that limit the growth of a tree, alone or in an ensemble."""

    max_depth: PositiveInt | None = None
    min_samples_split: Annotated[int, Field(ge=2)] | Share = 2
    min_samples_leaf: PositiveInt | Share = 1
    min_weight_fraction_leaf: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    max_features: MaxFeatures = None
    max_leaf_nodes: Annotated[int, Field(ge=2)] | None = None
    min_impurity_decrease: NonNegativeFloat = 0.0
    ccp_alpha: NonNegativeFloat = 0.0
    random_state: NonNegativeInt | None = None


@models.register("decision_tree")
class DecisionTree(TreeModel):
    """One decision tree."""

    estimator = "sklearn.tree.DecisionTreeClassifier"
    threaded = True
    takes_gaps = True

    criterion: Literal["gini", "entropy", "log_loss"] = "gini"
    splitter: Literal["best", "random"] = "best"
    class_weight: ClassWeight = None
