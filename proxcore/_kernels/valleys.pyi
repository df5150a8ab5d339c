import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def merge_pieces(
    pieces: _Floats,
    ends: NDArray[np.int32],
    borders: _Floats,
    terms: _Floats,
    clump: float,
    ranking: _Floats,
) -> tuple[NDArray[np.int32], _Floats, _Floats, _Floats]: ...
