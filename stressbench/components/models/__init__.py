"""Models. Every module here is searched for them."""

from stressbench.components.models.model import Model, models
from stressbench.components.models.prediction import Classifier
from stressbench.components.models.sklearn_model import ScikitLearnModel
from stressbench.components.models.workspace import Stage, Workspace, inner_splits
from stressbench.targets.answers import Prediction

__all__ = ["Classifier", "Model", "Prediction", "ScikitLearnModel", "Stage", "Workspace", "inner_splits", "models"]
