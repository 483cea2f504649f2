"""skops: the classifier as plain scikit-learn, and the card beside it in the same archive."""

import io
import warnings
import zipfile
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Any, Self

from stressbench.arrays import Matrix
from stressbench.components.models import Classifier, Prediction, models
from stressbench.deploy.card import Card
from stressbench.deploy.format_1 import upgrade_classifier
from stressbench.deploy.formats.format import Format, formats
from stressbench.deploy.transforms import Steps
from stressbench.errors import UserError, listed

CARD = "card.json"
#: What may be loaded, beyond the estimators and arrays that skops itself trusts. A file has no say in this.
TRUSTED = [
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels.ConstantKernel",
    "sklearn.gaussian_process.kernels.Product",
    "sklearn.gaussian_process.kernels.RBF",
    "sklearn.metrics._dist_metrics.ChebyshevDistance64",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.metrics._dist_metrics.MinkowskiDistance64",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
]


@formats.register("skops")
class Skops(Format):
    """scikit-learn's own estimators and plain arrays, without pickle."""

    position = 10
    checked_by = "Loaded again"
    stands_alone = False
    runtime = "Python"
    libraries = ("skops",)

    def __init__(self, card: Card, content: bytes) -> None:
        import skops.io
        from skops.io.exceptions import UntrustedTypesFoundException

        try:
            # Another version of scikit-learn is judged by the card's probes, and not by its number.
            with warnings.catch_warnings(action="ignore"):
                stored = skops.io.loads(content, trusted=TRUSTED)
        except UntrustedTypesFoundException:
            strangers = sorted(set(skops.io.get_untrusted_types(data=content)) - set(TRUSTED))
            raise UserError(f"the model holds {listed(strangers)}, which stressbench does not trust.") from None
        self._content, self._steps, self._target = content, Steps.of(card), card.coding
        self._classifier = _with_parts(stored["classifier"], _restored)

    @classmethod
    def holds(cls, sklearn_type: type) -> bool:
        return sklearn_type.__module__.startswith("sklearn.")

    @classmethod
    def of(cls, card: Card, classifier: Classifier, stem: str) -> Self:
        import skops.io

        # In a mapping, it cannot be mistaken for a pipeline that takes unscaled inputs.
        return cls(
            card, skops.io.dumps({"classifier": _with_parts(classifier, _stored)}, compression=zipfile.ZIP_DEFLATED)
        )

    @classmethod
    def open(cls, card: Card, content: bytes) -> Self:
        return cls(card, content)

    @classmethod
    def card_in(cls, path: Path) -> bytes | None:
        try:
            with zipfile.ZipFile(path) as archive:
                text = archive.read(CARD)
        except Exception:  # a damaged archive fails in zipfile, zlib or struct
            return None
        cls.require()
        return text

    def contents(self, card: Card) -> list[bytes]:
        file = io.BytesIO(self._content)
        with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(CARD, card.to_json())
        return [file.getvalue()]

    @property
    def size(self) -> int:
        return len(self._content)

    def predict(self, inputs: Matrix) -> Prediction:
        return self._target.predict(self._classifier, self._steps.apply(inputs))

    def label_one(self, row: Matrix) -> float:
        return self._classifier.predict(self._steps.apply(row))[0]


def _stored(part: Any) -> Any:
    """A classifier of our own becomes plain data, so that no file depends on the names of our classes."""
    return part.stored() if hasattr(part, "stored") else part


def _restored(part: Any) -> Any:
    return models.all()[part["model"]].restore(part) if isinstance(part, dict) else upgrade_classifier(part)


def _with_parts(classifier: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with each single classifier changed, also those inside votes and stacks."""
    if not hasattr(classifier, "named_estimators_"):
        return change(classifier)
    ensemble = copy(classifier)
    members = {label: _with_parts(member, change) for label, member in classifier.estimators}
    ensemble.estimators, ensemble.estimators_ = list(members.items()), list(members.values())
    ensemble.named_estimators_ = type(ensemble.named_estimators_)(**members)
    if hasattr(ensemble, "final_estimator_"):
        ensemble.final_estimator = ensemble.final_estimator_ = _with_parts(ensemble.final_estimator_, change)
    return ensemble
