import numpy as np
from numpy.typing import ArrayLike, NDArray

_Floats = NDArray[np.float64]
_Ints = NDArray[np.int32]

class Mixture:
    means: ArrayLike
    shapes: ArrayLike
    log_likelihood: float
    n_parameters: float
    def __init__(self, points: _Floats, masses: _Floats, labels: _Ints, rivals: _Ints) -> None: ...
    def step(self) -> None: ...
    def assign(
        self, points: _Floats, labels: _Ints, errors: _Floats | None
    ) -> tuple[_Ints, _Floats, _Floats]: ...
