"""Links between neighbours, weighted by their wells' pull and by the curves."""

import numpy as np
from numpy.typing import NDArray

from proxcore.curve import ProximityCurve
from proxcore._consensus.merging import Graph


def link(
    points: NDArray[np.float64],
    neighbours: NDArray[np.int32],
    shapes: NDArray[np.float64],
    curves: list[ProximityCurve],
) -> Graph:
    """Join each site to its neighbours; a mutual pair is one link."""
    n, d = points.shape
    a = np.repeat(np.arange(n), neighbours.shape[1])
    b = neighbours.ravel()
    a, b = np.divmod(np.unique(np.minimum(a, b) * n + np.maximum(a, b)), n)
    r = points[a] - points[b]
    weights = np.ones(len(a))
    for end in (a, b):
        if shapes.ndim == 3:
            q = np.einsum("ei,eij,ej->e", r, np.linalg.inv(shapes)[end], r)
        else:
            q = (r**2 / shapes.reshape(n, -1)[end]).sum(axis=1)
        weights *= (1 + q) ** -1.25
    if curves and len(a):
        total = np.zeros(len(a))
        for curve in curves:
            steps = np.argsort(curve.order)
            low, high = np.minimum(steps[a], steps[b]), np.maximum(steps[a], steps[b])
            powers = np.log2(high - low).astype(int)
            least = curve.log_gradient
            for power in range(powers.max() + 1):
                at = powers == power
                total[at] += np.exp(
                    np.minimum(least[low[at]], least[high[at] - 2**power]) / (d + 2)
                )
                least = np.minimum(least[: -(2**power)], least[2**power :])
        weights *= total + 1e-100
    degrees = np.bincount(a, weights, n) + np.bincount(b, weights, n)
    weights /= (degrees[a] * degrees[b]) ** 0.25
    return Graph(np.column_stack([a, b]).astype(np.int32), weights)
