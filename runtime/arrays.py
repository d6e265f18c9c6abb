"""Names for the array and token types that pass between steps."""

import numpy as np
from numpy.typing import NDArray

Tokens = list[int]
Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Doubles = NDArray[np.float64]
Truths = NDArray[np.bool_]
