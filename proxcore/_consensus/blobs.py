"""Blob-like clusters: one fitted well for each, and the test of whether wells describe them."""

from math import log, pi
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from proxcore import _neighbours, _parallel
from proxcore._consensus.links import Floats, Network
from proxcore._consensus.valleys import members
from proxcore._kernels import links as link_kernel
from proxcore._kernels import mixture as kernel

Labels = NDArray[np.int32]
Rows = NDArray[np.intp]

_MOST_DIMS = 32
_MOST_RIVALS = 8
_STEPS = 30
_AXES_SAMPLE = 2048
_SLICE = 16384
_TOLERANCE = 3e-4
# With more observations than this, trifling dips would count.
_MOST_COUNTS = 4096
_BINS = 64
_NEIGHBOUR = 4
_PAIR = np.array([[0, 1], [1, 0]], np.int32)
_ALONE = np.zeros((1, 1), np.int32)
P = dict(pr=1.0, g=1.0, slope=0.0, J=0.3, pair=600, ms=0.04, sh=0.3, pca=1.0, reg=4., hc=1.2, blur=0.4, tol=1e-3, eq=.25, es=1.)


class Bisection(NamedTuple):
    """Two wells fitted to one cluster.

    `sides` is each row's well. `dip` is the depth of the hollow between them in standard
    errors, `gain` the log-likelihood a point that the second well adds, `cost` what BIC charges
    a point for it, and `misfit` the worse side's.
    """

    sides: Labels
    dip: float
    gain: float
    cost: float
    misfit: float


class Blobs:
    """The sites along their leading principal axes, where wells are fitted."""

    def __init__(self, network: Network, n_jobs: int | None) -> None:
        sites, near = network.sites, network.near
        self.network, self.masses = network, sites.masses
        # Points far from everything would tilt the axes and the wells.
        self.usable = network.radii - network.radii[near.rows[:, -1]] < log(10)
        sample = self._sample(np.arange(len(self.masses)), _AXES_SAMPLE)
        scale = np.sqrt(np.median(near.spreads[sample]))
        axes = _principal_axes(sites.points[sample]) / scale
        self.points = (sites.points - np.median(sites.points[sample], axis=0)) @ axes
        self.errors, self.weights = None, self.masses
        if sites.errors is not None:
            stretched = sites.errors[:, :, None] * axes if sites.errors.ndim == 2 else sites.errors @ axes
            self.errors = axes.T @ stretched
            # The wells should take their shapes from the precise points.
            blurs = network.spreads - near.spreads
            typical = np.quantile(blurs, P["eq"]) + P["es"] * np.median(near.spreads)
            self.weights = self.masses / (1 + blurs / typical)
            self.weights /= self.weights.mean()
        self.prior = P["pr"] * self.points.shape[1] ** P["g"]

        self.spacings = np.sqrt(near.squared[:, 0]) / scale
        # Among scattered points the nearest neighbour's ball holds half the second's volume,
        # and on a lattice all of it.
        first, second = near.squared[sample, 0], near.squared[sample, min(1, near.rows.shape[1] - 1)]
        volumes = (first / (second + 1e-300)) ** (network.dims / 2)
        self.regularity = float(np.clip(P["reg"] * (volumes.mean() - 0.5), 0, 1))
        self.densities = None
        if sites.points.shape[1] <= 2:
            self.densities = _densities(near.squared[:, :_NEIGHBOUR] / scale**2, network.local_masses, sites.points.shape[1])

    def refined(self, labels: Labels, least: float) -> Labels:
        """The labels, with the borders between adjacent blob-like clusters redrawn by wells."""
        rivals = self._rivals(labels)
        rows = np.flatnonzero((rivals[:, 1] >= 0)[labels])
        if not len(rows):
            return labels
        sample = self._sample(rows, max(4096, 128 * len(rivals)))
        mixture = self._fit(sample, labels[sample], rivals, _STEPS)
        found = self._assign(mixture, sample, labels[sample])[0]
        trusted = self._misfits(sample, found, self._share(sample, rows), rivals) < P["J"]
        if not trusted[rivals[:, 1] >= 0].all():
            rivals = _among(rivals, trusted)
            rows = np.flatnonzero((rivals[:, 1] >= 0)[labels])
            if not len(rows):
                return labels
            sample = self._sample(rows, max(4096, 128 * len(rivals)))
            mixture = self._fit(sample, labels[sample], rivals, _STEPS)
        moved = labels.copy()
        moved[rows] = self._assign(mixture, rows, labels[rows])[0]
        before = np.bincount(labels, self.masses)
        # A cluster that the wells would drain keeps its sites, which may drain another.
        while (lost := np.bincount(moved, self.masses, len(before)) < np.maximum(0.3 * before, np.minimum(least, before))).any():
            moved = np.where(lost[labels], labels, moved)
        return moved

    def bisect(self, rows: Rows, sides: Labels | None, least: float) -> Bisection | None:
        """Two wells for these rows, started from `sides` or across their longest axis."""
        picks = self._sample(rows, max(P["pair"], 40 * self.points.shape[1]), positions=True)
        sample = rows[picks]
        points, masses = self.points.take(sample, 0), self.weights[sample]
        total = masses.sum()
        offsets = points - points.mean(axis=0)
        along = offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, -1]
        starts = [(along > np.median(along)).astype(np.int32)]
        if sides is not None:
            starts.insert(0, sides[picks])
        best, found, score = None, starts[0], -np.inf
        for start in starts:
            mixture = kernel.Mixture(points, masses, start, _PAIR, self.prior, _STEPS, P['tol'])
            if mixture.log_likelihood > score + P["pca"]:
                halves = mixture.assign(points, start, None)[0]
                if np.bincount(halves, minlength=2).min() >= max(4, P["ms"] * len(sample)):
                    best, found, score = mixture, halves, mixture.log_likelihood
        if best is None:
            return None
        sides = self._assign(best, rows, np.zeros(len(rows), np.int32))[0]
        if np.bincount(sides, self.masses[rows], 2).min() < least:
            return None
        count = max(len(sample), min(total, P['pair']))
        single = kernel.Mixture(points, masses, np.zeros_like(found), _ALONE, self.prior, 6, P['tol'])
        misfit = self._misfits(sample, found, self._share(sample, rows), _PAIR).max()
        return Bisection(
            sides,
            self._dip(rows, [points[found == side] for side in (0, 1)], 1 + P['hc'] * max(misfit, 0)),
            (score - single.log_likelihood) / total,
            (best.n_parameters - single.n_parameters) * log(count) / (2 * count),
            misfit,
        )

    def misfits(self, labels: Labels) -> Floats:
        """How badly one well describes each cluster: near 0 for a blob."""
        rivals = self._rivals(labels)
        rows = np.arange(len(labels))
        sample = self._sample(rows, max(4096, 128 * len(rivals)))
        return self._misfits(sample, labels[sample], self._share(sample, rows), rivals)

    def shares(self, labels: Labels) -> Floats:
        """How much of the wells' density at each site is its own cluster's; 1 where they misfit."""
        rivals = _among(self._rivals(labels), self.misfits(labels) < 2 * P["J"])
        rows = np.arange(len(labels))
        sample = self._sample(rows, max(4096, 128 * len(rivals)))
        mixture = self._fit(sample, labels[sample], rivals, 3)
        return self._assign(mixture, rows, labels)[1]

    def _sample(self, rows: Rows, size: int, positions: bool = False) -> Rows:
        """Evenly spaced usable rows; in spatial order, that is a stratified sample."""
        picks = np.arange(0, len(rows), -(-len(rows) // size))
        usable = self.usable[rows[picks]]
        picks = picks[usable] if usable.any() else picks
        return picks if positions else rows[picks]

    def _share(self, sample: Rows, rows: Rows) -> float:
        return len(sample) / len(rows)

    def _fit(self, sample: Rows, labels: Labels, rivals: Labels, steps: int) -> kernel.Mixture:
        _parallel.checkpoint()
        points, weights = self.points.take(sample, 0), self.weights[sample]
        return kernel.Mixture(points, weights, labels, rivals, self.prior, steps, _TOLERANCE)

    def _assign(self, mixture: kernel.Mixture, rows: Rows, labels: Labels) -> tuple[Labels, Floats]:
        best, own = np.empty(len(rows), np.int32), np.empty(len(rows))
        for start, stop in _parallel.ranges(len(rows), _SLICE):
            _parallel.checkpoint()
            part = rows[start:stop]
            errors = None if self.errors is None else self.errors.take(part, 0)
            best[start:stop], _, own[start:stop] = mixture.assign(
                self.points.take(part, 0), labels[start:stop], errors
            )
        return best, own

    def _misfits(self, sample: Rows, labels: Labels, share: float, rivals: Labels) -> Floats:
        """Each cluster's misfit, from a sample that holds this share of their sites."""
        points, masses = self.points.take(sample, 0), self.masses[sample]
        if self.densities is not None:
            return _misfits(points, masses, self.densities[sample] + log(share), labels, rivals)
        # Density can be measured without a model only in few dimensions: take the widest plane,
        # of a pair of clusters or else of each one, so that no others lie over it.
        misfits = np.zeros(len(rivals))
        for rows in [np.arange(len(sample))] if len(rivals) == 2 else members(labels):
            if len(rows) > _NEIGHBOUR:
                plane = (points[rows] - points[rows[0]]) @ _principal_axes(points[rows])[:, :2]
                squared = _neighbours.nearest(plane, _NEIGHBOUR, n_jobs=1)[0]
                densities = _densities(squared, self.network.local_masses[sample[rows]], 2)
                if len(rivals) == 2:
                    return _misfits(plane, masses, densities, labels, rivals)
                misfits[labels[rows[0]]] = _misfits(plane, masses[rows], densities, np.zeros(len(rows), np.int32), _ALONE)[0]
        return misfits

    def _dip(self, rows: Rows, halves: list[Floats], handicap: float) -> float:
        """The dip in the rows' histogram along the direction that best parts the two halves."""
        d = self.points.shape[1]
        means = [half.mean(axis=0) for half in halves]
        shapes = []
        for half, mean in zip(halves, means, strict=True):
            scatter = (half - mean).T @ (half - mean)
            # Without shrinking, many dimensions offer a direction that parts anything.
            scatter += (P["sh"] * np.trace(scatter) / len(half) + 1e-30) * np.eye(d)
            shapes.append(scatter / (len(half) + P["sh"] * d))
        direction = np.linalg.solve(shapes[0] + shapes[1], means[1] - means[0])
        direction /= direction @ (means[1] - means[0]) + 1e-100
        widths = [np.sqrt(direction @ shape @ direction) for shape in shapes]
        sample = self._sample(rows, _MOST_COUNTS)
        masses = self.masses[sample]
        masses *= min(1, _MOST_COUNTS / masses.sum())
        heights = (self.points.take(sample, 0) - means[0]) @ direction
        # On a lattice the histogram would dip between every two rows: blur it by their spacing.
        blur = P["blur"] * self.regularity * self.spacings[sample].mean() * np.sqrt(2 * (direction @ direction) / d)
        return dip(heights, masses, -2 * widths[0], 1 + 2 * widths[1], blur, handicap)

    def _rivals(self, labels: Labels) -> Labels:
        """For each cluster: itself, then those most heavily linked to it, then -1."""
        ends, weights = self.network.links[:2]
        crossing = link_kernel.crossing(ends, labels)
        a, b = labels[ends.take(crossing, 0)].T
        k = int(labels.max()) + 1
        flows = np.bincount(a * k + b, weights[crossing], k * k).reshape(k, k).astype(float)
        flows = flows + flows.T + np.diag(np.full(k, np.inf))
        rivals = np.argsort(-flows, axis=1, kind="stable")[:, :_MOST_RIVALS]
        return np.where(np.take_along_axis(flows, rivals, 1) > 0, rivals, -1).astype(np.int32)


def _densities(squared: Floats, masses: Floats, dims: int) -> Floats:
    """Unbiased log densities on a line or a plane, from the distance to the last neighbour."""
    digamma = sum(1 / rank for rank in range(1, squared.shape[1])) - np.euler_gamma
    return digamma + np.log(masses / ((pi if dims == 2 else 2) * (squared[:, -1] + 1e-100) ** (dims / 2)))


def _misfits(points: Floats, masses: Floats, densities: Floats, labels: Labels, rivals: Labels) -> Floats:
    """How far the measured log densities beat each cluster's well, and are flatter than it."""
    mixture = kernel.Mixture(points, masses, labels, rivals, points.shape[1], 4, _TOLERANCE)
    fitted = mixture.assign(points, labels, None)[1]
    excess = np.clip(densities - fitted, -3, 3)
    counts = np.bincount(labels, minlength=len(rivals)) + 1e-9

    def mean(values: Floats) -> Floats:
        return np.bincount(labels, values, len(rivals)) / counts

    fitted -= mean(fitted)[labels]
    flatness = -mean(excess * fitted) / (mean(fitted**2) + 1e-9)
    return mean(excess) + P["slope"] * np.clip(flatness, -0.5, 1)


def dip(heights: Floats, masses: Floats, low: float, high: float, blur: float, handicap: float) -> float:
    """How far, in standard errors, a histogram from `low` to `high` sinks between 0 and 1."""
    scale = _BINS / (high - low)
    bins = np.clip((heights - low) * scale + 1, 0, _BINS + 1).astype(np.intp)
    bell = np.exp(-((np.arange(-12, 13) / (blur * scale + 1e-3)) ** 2) / 2)
    counts = np.convolve(np.bincount(bins, masses, _BINS + 2)[1:-1], bell / bell.sum(), "same")
    below = np.append(0, np.cumsum(counts))
    deepest = 0.0
    for width in (4, 8, 14):
        between = slice(*(max(int((at - low) * scale - width / 2 + 1), 0) for at in (-0.1, 1.1)))
        # The square root of a Poisson count has a variance of 1/4.
        roots = np.sqrt(np.abs(below[width:] - below[:-width])[between] + 0.4)
        rims = np.minimum(np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])[::-1])
        deepest = (rims - handicap**0.5 * roots).max(initial=deepest)
    return 2**0.5 * deepest


def _among(rivals: Labels, trusted: NDArray[np.bool_]) -> Labels:
    """The rivals, less every pair that has an untrusted cluster."""
    kept = (rivals >= 0) & trusted[rivals] & trusted[:, None]
    kept[:, 0] = True
    order = np.argsort(~kept, axis=1, kind="stable")
    return np.take_along_axis(np.where(kept, rivals, -1), order, 1)


def _principal_axes(sample: Floats) -> Floats:
    """Up to 32 orthonormal columns, the widest direction first."""
    offsets = sample - sample.mean(axis=0)
    offsets /= np.abs(offsets).max() + 1e-100
    basis = np.eye(min(sample.shape[1], 2 * _MOST_DIMS))
    if sample.shape[1] > len(basis):
        # Subspace iteration costs N·d, where the covariance would cost d².
        basis = np.random.default_rng(0).normal(size=(sample.shape[1], len(basis)))
        for _ in range(3):
            _parallel.checkpoint()
            basis = np.linalg.qr(offsets.T @ (offsets @ basis))[0]
    reduced = offsets @ basis
    return basis @ np.linalg.eigh(reduced.T @ reduced)[1][:, : -_MOST_DIMS - 1 : -1]
