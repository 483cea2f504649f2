"""Names for the arrays that pass between packages."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
Matrix: TypeAlias = NDArray[np.float64]  # rows × features, or rows × classes
Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = NDArray[np.intp]  # zero-based positions
Labels: TypeAlias = NDArray[Any]  # positions in a list of classes or of subjects, or a continuous target's numbers
