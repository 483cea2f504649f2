"""ONNX: one graph from inputs to label, with the card in its metadata."""

import math
from pathlib import Path
from typing import Self

import numpy as np

from stressbench.arrays import Matrix
from stressbench.components.models import Classifier, Prediction
from stressbench.deploy.card import Card
from stressbench.deploy.formats.format import Format, formats

CARD = "stressbench.card"
FIRST_TAG = b"\x08"  # every ONNX file begins with it
# A k-NN graph compares each row with every stored number. These bound its memory, and the time of a check.
COMPARISONS_AT_ONCE = 2**21
COMPARISONS_IN_A_CHECK = 2**31
FEWEST_CHECKED_ROWS = 1000


@formats.register("onnx")
class Onnx(Format):
    """One ONNX graph from the inputs to the label."""

    position = 20
    checked_by = "Run by onnxruntime"
    runtime = "ONNX"
    libraries = ("skl2onnx", "onnx", "onnxruntime")

    def __init__(self, card: Card, content: bytes) -> None:
        import onnx
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        self._content, self._outputs = (
            content,
            ["class" if card.classes else "value", *(["probabilities"] if card.gives_probabilities else [])],
        )
        largest = max(math.prod(constant.dims) for constant in onnx.load_from_string(content).graph.initializer)
        self._block = max(1, COMPARISONS_AT_ONCE // largest)
        self.most_rows = max(FEWEST_CHECKED_ROWS, COMPARISONS_IN_A_CHECK // largest)

    @classmethod
    def holds(cls, sklearn_type: type) -> bool:
        from skl2onnx import get_model_alias
        from sklearn.base import ClassifierMixin, RegressorMixin

        try:
            return issubclass(sklearn_type, ClassifierMixin | RegressorMixin) and bool(get_model_alias(sklearn_type))
        except RuntimeError:  # skl2onnx has no converter for it
            return False

    @classmethod
    def of(cls, card: Card, classifier: Classifier, stem: str) -> Self:
        from stressbench.deploy.formats.onnx_graph import whole_model

        return cls(card, whole_model(card, classifier).SerializeToString())

    @classmethod
    def open(cls, card: Card, content: bytes) -> Self:
        return cls(card, content)

    @classmethod
    def card_in(cls, path: Path) -> bytes | None:
        with path.open("rb") as file:
            if file.read(1) != FIRST_TAG:
                return None
        cls.require()
        import onnx
        from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]

        try:
            entries = onnx.load_from_string(path.read_bytes()).metadata_props
        except DecodeError:
            return None
        return next((entry.value.encode() for entry in entries if entry.key == CARD), None)

    def contents(self, card: Card) -> list[bytes]:
        import onnx

        model = onnx.load_from_string(self._content)
        onnx.helper.set_model_props(model, {CARD: card.to_json()})
        return [model.SerializeToString()]

    @property
    def size(self) -> int:
        return len(self._content)

    def predict(self, inputs: Matrix) -> Prediction:
        blocks = (inputs[start : start + self._block] for start in range(0, len(inputs), self._block))
        said = [self._session.run(self._outputs, {"inputs": np.ascontiguousarray(block)}) for block in blocks]
        labels, *probabilities = (np.concatenate(parts) for parts in zip(*said, strict=True))
        return Prediction(labels, probabilities[0] if probabilities else None)

    def label_one(self, row: Matrix) -> float:
        return self._session.run(self._outputs[:1], {"inputs": row})[0][0]
