"""Models. Every module here is searched for them."""

from stressbench.components.models.model import Model, models
from stressbench.components.models.prediction import Classifier, Prediction
from stressbench.components.models.workspace import Phase, Workspace, inner_splits
from stressbench.components.models.wrapped import ScikitLearnModel

__all__ = ["Classifier", "Model", "Phase", "Prediction", "ScikitLearnModel", "Workspace", "inner_splits", "models"]
