"""How firmly each site belongs to its cluster, and how much it looks like noise."""

import numpy as np

from proxcore._consensus.blobs import Blobs
from proxcore._consensus.links import Floats, Labels, Network, members
from proxcore._kernels import links as kernel

# Finer cuts have too few points a cluster, and too many clusters, to fit wells to.
_MOST_WELLS = 256


def probabilities(blobs: Blobs, labels: Labels) -> Floats:
    """The lesser of two shares that a site's own cluster holds: of the links around it, and of
    the fitted wells' density at it."""
    network = blobs.network
    ends, weights = network.links[:2]
    crossing = kernel.crossing(ends, labels)
    foreign = kernel.degrees(ends.take(crossing, 0), weights[crossing], len(labels))
    foreign /= network.degrees
    linked = np.clip(1 - (foreign + kernel.smoothed(network.near.rows, foreign)) / 2, 0, 1)
    if not 0 < labels.max() < _MOST_WELLS:
        return linked
    return np.minimum(linked, blobs.shares(labels))


def outlier_scores(network: Network, labels: Labels) -> Floats:
    """1 less the ratio of neighbourhood radii: in the core of the site's cluster, to its own."""
    radii = network.radii
    cores = np.array([np.quantile(radii[rows], 0.1) for rows in members(labels)])
    # A stretch of noise may be a cluster itself, so the core of the whole data counts as well.
    core = np.minimum(cores, (cores + np.quantile(radii, 0.1)) / 2)
    return -np.expm1(np.minimum(core[labels] - radii, 0))
