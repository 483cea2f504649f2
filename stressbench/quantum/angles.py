"""From features to angles."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stressbench.arrays import Matrix, Vector


@dataclass(frozen=True, eq=False)
class AngleScale:
    """Puts each feature's training mean at π/2, and one standard deviation `bandwidth` radians from it."""

    centre: Vector
    radians_per_unit: Vector

    @classmethod
    def fit(cls, features: Matrix, bandwidth: float) -> Self:
        varies = np.ptp(features, axis=0) > 0
        return cls(features.mean(axis=0), bandwidth / np.where(varies, features.std(axis=0), 1))

    def angles(self, features: Matrix) -> Matrix:
        # At 0 a qubit would sit on the axis of its second rotation, and so ignore its second feature.
        # Without the clip, a far outlier would come round the circle and pass for normal.
        return np.clip(np.pi / 2 + (features - self.centre) * self.radians_per_unit, 0, np.pi)
