"""Build and train Keras networks on JAX. Each architecture is compiled once in a process, whatever the fold.

Keras's own `fit` compiles for every new model and for every size of batch. Here the weights are arguments of one
compiled step, and short batches are padded.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

os.environ["KERAS_BACKEND"] = "jax"

import jax
import keras
import numpy as np

from stressbench.arrays import Labels, Matrix

if keras.backend.backend() != "jax":
    raise ImportError("Keras was imported with another backend. Set KERAS_BACKEND=jax before importing it.")

PREDICTED_AT_ONCE = 256


class Architecture(NamedTuple):
    n_features: int
    n_classes: int  # 0 for a continuous target
    embedding: tuple[int, int] | None  # the size of the vocabulary, and of each vector
    convolution: tuple[int, int] | None  # the number of filters, and their width
    recurrence: tuple[str, int] | None  # the name of a Keras layer, and its units
    dropout: float
    learning_rate: float

    def build(self, seed: int) -> Any:
        """The features, in their order, are read as a sequence. The outputs are logits."""
        rng = np.random.default_rng(seed)

        def seeded(kind: Callable[..., Any] = keras.initializers.GlorotUniform, **arguments: Any) -> Any:
            return kind(**arguments, seed=int(rng.integers(2**31)))

        layers, stack = keras.layers, [keras.Input((self.n_features,))]
        if self.embedding:
            stack.append(layers.Embedding(*self.embedding, seeded(keras.initializers.RandomUniform)))
        else:
            stack.append(layers.Reshape((self.n_features, 1)))
        if self.convolution:
            stack.append(
                layers.Conv1D(*self.convolution, padding="same", activation="relu", kernel_initializer=seeded())
            )
            stack.append(layers.MaxPooling1D(2, padding="same"))
        if self.recurrence:
            name, units = self.recurrence
            orthogonal = seeded(keras.initializers.Orthogonal)
            stack.append(getattr(layers, name)(units, kernel_initializer=seeded(), recurrent_initializer=orthogonal))
        stack += [layers.Flatten(), seeded(layers.Dropout, rate=self.dropout)]
        return keras.Sequential([*stack, layers.Dense(self.n_classes or 1, kernel_initializer=seeded())])

    def inputs(self, features: Matrix) -> np.ndarray:
        """An embedding looks up the whole part of each value."""
        return (np.clip(features, 0, self.embedding[0] - 1) if self.embedding else features).astype(np.float32)


class Compiled(NamedTuple):
    step: Callable[..., Any]
    forward: Callable[..., Any]
    optimiser_start: list[np.ndarray]


@cache
def compiled(architecture: Architecture) -> Compiled:
    network, optimiser = architecture.build(seed=0), keras.optimizers.Adam(architecture.learning_rate)
    optimiser.build(network.trainable_variables)

    def loss(weights: Any, others: Any, inputs: Any, labels: Any, real: Any) -> Any:
        logits, others = network.stateless_call(weights, others, inputs, training=True)
        if architecture.n_classes:
            total = keras.losses.sparse_categorical_crossentropy(labels, logits, from_logits=True) @ real
        else:
            total = (logits[:, 0] - labels) ** 2 @ real
        return total / real.sum(), (others, jax.numpy.stack([total, (logits.argmax(axis=1) == labels) @ real]))

    def step(state: Any, *batch: Any) -> Any:
        weights, others, moments, totals = state
        gradients, (others, sums) = jax.grad(loss, has_aux=True)(weights, others, *batch)
        weights, moments = optimiser.stateless_apply(moments, gradients, weights)
        return weights, others, moments, totals + sums

    def forward(weights: Any, others: Any, inputs: Any) -> Any:
        return network.stateless_call(weights, others, inputs, training=False)[0]

    return Compiled(jax.jit(step, donate_argnums=0), jax.jit(forward), _arrays(optimiser.variables))


@dataclass(frozen=True, eq=False)
class Network:
    """A trained network, as plain arrays."""

    architecture: Architecture
    weights: list[np.ndarray]
    others: list[np.ndarray]  # the states of its random generators
    history: Matrix  # the training loss and accuracy of each epoch
    centre: float = 0.0  # a continuous target is learnt as a z-score
    scale: float = 1.0

    def outputs(self, features: Matrix) -> Matrix:
        inputs = np.pad(self.architecture.inputs(features), [(0, -len(features) % PREDICTED_AT_ONCE), (0, 0)])
        forward, blocks = compiled(self.architecture).forward, inputs.reshape(-1, PREDICTED_AT_ONCE, inputs.shape[1])
        return np.vstack([forward(self.weights, self.others, block) for block in blocks], dtype=float)[: len(features)]

    def predict(self, features: Matrix) -> Labels:
        return self.centre + self.scale * self.outputs(features)[:, 0]


class NetworkClassifier(Network):
    @property
    def classes_(self) -> Labels:
        return np.arange(self.architecture.n_classes)

    def predict_proba(self, features: Matrix) -> Matrix:
        logits = self.outputs(features)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, features: Matrix) -> Labels:
        return self.predict_proba(features).argmax(axis=1)


def train(
    architecture: Architecture, features: Matrix, labels: Labels, epochs: int, batch_size: int, seed: int
) -> Network:
    step, _, moments = compiled(architecture)
    network, rng = architecture.build(seed), np.random.default_rng(seed)
    weights, others = _arrays(network.trainable_variables), _arrays(network.non_trainable_variables)
    centre, scale = labels.mean(), labels.std() or 1.0
    targets = labels.astype(np.int32) if architecture.n_classes else ((labels - centre) / scale).astype(np.float32)
    inputs, padding = architecture.inputs(features), -len(labels) % batch_size
    real = np.pad(np.ones(len(labels), np.float32), (0, padding)).reshape(-1, batch_size)
    history = []
    for _ in range(epochs):
        batches = np.pad(rng.permutation(len(labels)), (0, padding)).reshape(-1, batch_size)
        state = jax.device_put((weights, others, moments, np.zeros(2, np.float32)))
        for rows, is_real in zip(batches, real, strict=True):
            state = step(state, inputs[rows], targets[rows], is_real)
        weights, others, moments, totals = state
        history.append(np.asarray(totals, dtype=float) / len(labels))
    kind = NetworkClassifier if architecture.n_classes else Network
    return kind(architecture, _arrays(weights), _arrays(others), np.array(history), centre, scale)


def _arrays(variables: Any) -> list[np.ndarray]:
    return [np.array(getattr(variable, "value", variable)) for variable in variables]
