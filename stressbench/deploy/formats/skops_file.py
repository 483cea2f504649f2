"""skops: the classifier as plain scikit-learn, and the card beside it in the same archive."""

import io
import warnings
import zipfile
from pathlib import Path
from typing import Self

from stressbench.arrays import Matrix
from stressbench.components.models import Classifier, Prediction
from stressbench.deploy.card import Card
from stressbench.deploy.formats.format import Format
from stressbench.deploy.pipeline import Steps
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


class Skops(Format):
    name = "skops"
    runtime = "Python"
    libraries = ("skops",)

    def __init__(self, card: Card, content: bytes) -> None:
        import skops.io
        from skops.io.exceptions import UntrustedTypesFoundException

        from stressbench.deploy.classifiers import from_stored

        try:
            # Another version of scikit-learn is judged by the card's probes, and not by its number.
            with warnings.catch_warnings(action="ignore"):
                stored = skops.io.loads(content, trusted=TRUSTED)
        except UntrustedTypesFoundException:
            strangers = sorted(set(skops.io.get_untrusted_types(data=content)) - set(TRUSTED))
            raise UserError(f"the model holds {listed(strangers)}, which stressbench does not trust.") from None
        self._content, self._steps, self._n_classes = content, Steps.of(card), len(card.classes)
        self._classifier = from_stored(stored["classifier"])

    @classmethod
    def holds(cls, stored_type: type) -> bool:
        return stored_type.__module__.startswith("sklearn.")

    @classmethod
    def of(cls, card: Card, classifier: Classifier, stem: str) -> Self:
        import skops.io

        from stressbench.deploy.classifiers import as_stored

        # In a mapping, it cannot be mistaken for a pipeline that takes unscaled inputs.
        return cls(card, skops.io.dumps({"classifier": as_stored(classifier)}, compression=zipfile.ZIP_DEFLATED))

    @staticmethod
    def card_in(path: Path) -> bytes | None:
        try:
            with zipfile.ZipFile(path) as archive:
                return archive.read(CARD)
        except Exception:  # a damaged archive fails in zipfile, zlib or struct
            return None

    def contents(self, card: Card) -> list[bytes]:
        file = io.BytesIO(self._content)
        with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(CARD, card.to_json())
        return [file.getvalue()]

    @property
    def size(self) -> int:
        return len(self._content)

    def predict(self, inputs: Matrix) -> Prediction:
        return Prediction.of(self._classifier, self._steps.apply(inputs), self._n_classes)

    def label_one(self, row: Matrix) -> int:
        return self._classifier.predict(self._steps.apply(row))[0]
