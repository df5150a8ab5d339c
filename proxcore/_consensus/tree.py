"""The consensus tree over the sites."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from proxcore._kernels import merge as kernel
from proxcore._consensus.merging import Graph, bridges, merge
from proxcore._consensus.sites import Sites

_RANKED_SPLITS = 100


class Tree(NamedTuple):
    """A dendrogram's arrays, the support for 1, 2, ... clusters, and the most that may be cut."""

    order: NDArray[np.intp]
    splits: NDArray[np.intp]
    levels: NDArray[np.float64]
    support: NDArray[np.float64]
    most_clusters: int


def build(sites: Sites, graph: Graph, min_mass: float, n_jobs: int) -> Tree:
    n = len(sites.points)
    ends, scores = merge(graph, sites.masses)
    gaps = bridges(sites.points, kernel.join(ends, n)[0], n_jobs)
    ends = np.concatenate([ends, gaps])
    scores = np.append(scores, np.full(len(gaps), scores.min(initial=1) / 4))[::-1]
    order, splits = kernel.line_up(ends)
    splits = splits[::-1]
    below = np.append(0, np.cumsum(sites.masses[order]))
    cuts, ranked, top = np.array([0, n]), [], splits[:2000]
    for count in range(2, min(_RANKED_SPLITS, n) + 1):
        at = np.searchsorted(cuts, top)
        sides = np.minimum(below[top] - below[cuts[at - 1]], below[cuts[at]] - below[top])
        if sides.max() < min_mass:
            break
        best = np.argmax(sides >= max(min_mass, min(0.2 * n / count, sides.max())))
        ranked.append(best)
        cuts = np.insert(cuts, at[best], top[best])
    ranks = np.concatenate([ranked, np.setdiff1d(np.arange(n - 1), ranked)]).astype(np.intp)
    levels = np.log(scores[ranks])
    support = np.append(0.7, np.maximum(np.diff(levels[: min(len(ranked), 50)]), 0)) ** 3
    return Tree(
        order, splits[ranks], levels, support / support.sum(), len(ranked) + 1 if min_mass else n
    )
