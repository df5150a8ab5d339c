"""The valley tree: pieces of the network, merged where the evidence for a valley is weakest."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from proxcore import _parallel
from proxcore._consensus.links import Floats, Links, Network
from proxcore._consensus.merging import Graph, Merges, bridges, merge, tightened
from proxcore._kernels import links as link_kernel
from proxcore._kernels import merge as merge_kernel
from proxcore._kernels import valleys as kernel

P = dict(saddle=1.29, border=0.73, gap=0.64, neck=0.96, wide_neck=0.33, flow=-0.58, delay=0.14, size=0.35,
         small=-6.2, dims=0.43, thin=-0.2, offset=-3.05, knee=5.0, gam=.25, la=.5, lm=250., lb=.25, ma=12., mr=.01, c0=1., c1=3., size_bias=0.14, T=1.08, pieces=80, s0=0.5, tail=0., dl0=3.5)
TERMS = "saddle border gap neck wide_neck flow delay size small dims thin offset".split()


class Pieces(NamedTuple):
    """Small, surely connected parts of the network.

    `of_site` is each site's piece. `inner` are the merges inside pieces, first to last, and
    `smaller` is the mass of the lighter side of each. `across` are all
    links between pieces. `girths` (K, 2) holds the weighted sum of each piece's log inner
    flows, and the sum of those weights.
    """

    of_site: NDArray[np.int32]
    inner: NDArray[np.int32]
    smaller: Floats
    across: Links
    girths: Floats


class ValleyTree(NamedTuple):
    """Merges of pieces, last first, so that they read as splits in rank order."""

    pieces: Pieces
    pairs: NDArray[np.int32]
    evidence: Floats
    priorities: Floats


class Forest(NamedTuple):
    """A spanning tree of each group of sites, with the links that it was built from."""

    links: Links
    bridges: Links
    merges: Merges
    sides: Floats
    n_sites: int


def span(network: Network, groups: NDArray[np.int32] | None, n_jobs: int | None) -> Forest:
    """Merge the sites of each group, or all of them, into one cluster."""
    links, sites = network.links, network.sites
    if groups is not None:
        inside = np.ones(len(links.ends), bool)
        inside[link_kernel.crossing(links.ends, groups)] = False
        links = links.take(np.flatnonzero(inside))
    merges = merge(Graph(links.ends, links.weights), sites.masses)
    components = merge_kernel.join(merges.ends, len(sites.masses))[0]
    if groups is None:
        gaps = bridges(sites.points, components, n_jobs)
    else:
        parts = []
        for rows in members(groups):
            numbers = np.unique(components[rows], return_inverse=True)[1].astype(np.int32)
            parts.append(rows[bridges(sites.points[rows], numbers, n_jobs)])
        gaps = np.concatenate(parts).astype(np.int32)
    gaps = tightened(gaps, sites.points, network.near.rows, components)
    extra = network.bridged(gaps)
    merges = Merges(np.concatenate([merges.ends, gaps]), np.append(merges.flows, extra.weights))
    return Forest(links, extra, merges, merge_kernel.sides(merges.ends, sites.masses), len(sites.masses))


def members(labels: NDArray[np.int32]) -> list[NDArray[np.intp]]:
    """The rows of each label, ascending."""
    # NumPy sorts 16-bit keys in linear time.
    order = np.argsort(labels.astype(np.uint16), kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels))[:-1])


def least_mass(n_sites: int, asked: float) -> float:
    """The mass below which nothing counts as a cluster of its own."""
    return max(asked, float(np.clip(n_sites**0.5 * P["s0"], 3, 10)) - 1e-6)


def grow(
    network: Network,
    groups: NDArray[np.int32] | None,
    steps: NDArray[np.int32],
    least: float,
    n_jobs: int | None,
    forest=None,
) -> ValleyTree:
    """Merge the sites of each group, or all of them; then redo the last merges by evidence.

    `steps` (N, C) holds the step at which each curve took each site.
    """
    forest = forest or span(network, groups, n_jobs)
    for n_cuts in (int(P["pieces"]), 400, 1600):
        _parallel.checkpoint()
        pieces = _cut(forest, n_cuts, least)
        ends, borders = _borders(network, pieces, steps)
        pairs, evidence, priorities, lighter = kernel.merge_pieces(
            _summaries(network, pieces), ends, borders, np.array([P[t] for t in TERMS], float), P["ma"] + P["mr"] * network.sites.masses.sum(), np.array([P["c0"], P["c1"], P["size_bias"]])
        )
        # Chance makes deeper valleys where there is more room for them.
        evidence -= P["la"] * np.log(np.maximum(lighter / P["lm"], 1)) + P["lb"] * np.log(max(len(steps) / 3000, 1))
        # If most pieces are clusters, some clusters may be sharing a piece.
        if np.count_nonzero(evidence > -1) < 0.6 * n_cuts:
            break
    return ValleyTree(pieces, pairs[::-1].copy(), evidence[::-1], priorities[::-1])


def support(evidence: Floats) -> Floats:
    """The chance of 1, 2, ... clusters, if the bar that a split must pass is itself uncertain."""
    from scipy.optimize import isotonic_regression

    passes = np.concatenate([[1], (1 + np.tanh(evidence / (2 * P["T"]))) / 2, [0]])
    # A split cannot be surer than those that come before it.
    chances = np.abs(np.diff(isotonic_regression(passes, increasing=False).x))
    # Large counts share their chance among many near-equal neighbours.
    return chances * np.arange(1, len(passes)) ** P["gam"]


def _cut(forest: Forest, n_cuts: int, least: float) -> Pieces:
    ends, flows = forest.merges
    smaller = np.minimum(*forest.sides.T)
    kept = np.ones(len(ends), bool)
    kept[np.flatnonzero(smaller >= least)[-n_cuts:]] = False
    inner = ends.compress(kept, 0)
    of_site = merge_kernel.join(inner, forest.n_sites)[0]
    # Large merges say most about how wide a piece is.
    weights = smaller[kept] * np.sqrt(smaller[kept])
    owners, count = of_site[inner[:, 0]], int(of_site.max()) + 1
    girths = np.column_stack(
        [np.bincount(owners, terms, count) for terms in (weights * np.log(flows[kept]), weights)]
    )
    parts = [
        links.take(link_kernel.crossing(links.ends, of_site))
        for links in (forest.links, forest.bridges)
    ]
    across = Links(*map(np.concatenate, zip(*parts, strict=True)))
    return Pieces(of_site, inner, smaller[kept], across, girths)


def _summaries(network: Network, pieces: Pieces) -> Floats:
    """One row a piece, in the kernel's columns."""
    masses = network.sites.masses
    sums = [
        np.bincount(pieces.of_site, terms)
        for terms in (masses, masses * network.radii, masses * network.degrees, masses * network.fills)
    ]
    sums[2] = sums[0] * np.log(sums[2] / sums[0])
    peaks = np.full(len(sums[0]), np.inf)
    np.minimum.at(peaks, pieces.of_site, network.smooth_radii)
    # A piece of one heavy site has no inner flow: its degree stands in.
    slight = 1e-6
    girths = pieces.girths + slight * np.column_stack([sums[2] / sums[0], np.ones(len(peaks))])
    return np.column_stack([*sums, girths, peaks])


def _borders(
    network: Network, pieces: Pieces, steps: NDArray[np.int32]
) -> tuple[NDArray[np.int32], Floats]:
    """The pairs of adjacent pieces, and one row for each in the kernel's columns."""
    ends, weights, squared, pulls = pieces.across
    a, b = ends.T.astype(np.intp)
    count = len(pieces.girths)
    first, second = pieces.of_site[a], pieces.of_site[b]
    keys = np.minimum(first, second) * count + np.maximum(first, second)
    keys, border = np.unique(keys, return_inverse=True)

    radii = network.radii
    # A link longer than the neighbourhoods at its ends crosses something sparser than both.
    reach = np.maximum(network.spreads[a], network.spreads[b]) * network.sites.points.shape[1]
    sparsest = np.maximum(radii[a], radii[b]) + np.log(np.maximum(squared / reach, 1)) / 2
    saddles = np.full(len(keys), np.inf)
    np.minimum.at(saddles, border, sparsest)
    if steps.shape[1]:
        waits = np.abs(steps.take(a, 0) - steps.take(b, 0))
        delays = np.einsum("ec->e", np.log(waits)) / steps.shape[1]
    else:
        delays = np.full(len(a), P["dl0"])
    sums = [
        np.bincount(border, terms, len(keys))
        for terms in (weights, None, pulls, weights * (radii[a] + radii[b]) / 2, weights * delays)
    ]
    return np.column_stack(np.divmod(keys, count)).astype(np.int32), np.column_stack([*sums, saddles])
