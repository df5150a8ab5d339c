import numpy as np
from numpy.typing import NDArray

def link(ranks: NDArray[np.intp], children: NDArray[np.intp], stack: NDArray[np.intp]) -> None: ...
def descend(
    splits: NDArray[np.intp],
    children: NDArray[np.intp],
    mass_before: NDArray[np.float64],
    nodes: NDArray[np.intp],
) -> None: ...
