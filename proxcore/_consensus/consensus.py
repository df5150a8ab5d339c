"""One fit: the stages in order, and their results mapped back from sites to rows."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proxcore import _shapes
from proxcore._wells import Wells
from proxcore.curve import ProximityCurve
from proxcore.dendrogram import Dendrogram
from proxcore.field import Field
from proxcore._consensus import links, tree
from proxcore._consensus.sites import Sites


class Consensus:
    """The fitted tree. What the labels do not need is computed when first read."""

    def __init__(
        self,
        sites: Sites,
        weights: NDArray[np.float64],
        names: list[Any] | None,
        *,
        variance_factor: float,
        n_curves: int,
        min_cluster_size: float,
        random: np.random.RandomState,
        n_jobs: int,
    ) -> None:
        self.sites, self.weights, self.names = sites, weights, names
        n = len(sites.points)
        self.near = _shapes.neighbourhoods(sites.points, n_jobs)
        shapes = self.near.shapes
        self.variances = variance_factor * shapes
        if sites.errors is not None:
            shapes = _shapes.widened(shapes, sites.errors)
            self.variances = _shapes.widened(self.variances, sites.errors)
        field = Field._from_wells(Wells(sites.points, self.variances, sites.masses))
        generator = np.random.default_rng(random.randint(2**31))
        firsts = generator.choice(n, min(n_curves, n), replace=False)
        self.site_curves = field.curves(firsts, n_jobs=n_jobs) if n_curves else []
        self.graph = links.link(sites.points, self.near.rows, shapes, self.site_curves)
        self.tree = tree.build(sites, self.graph, min_cluster_size / sites.unit, n_jobs)

    @cached_property
    def dendrogram(self) -> Dendrogram:
        rows, starts = self._rows_along(self.tree.order)
        return Dendrogram(
            rows, starts[self.tree.splits], self.tree.levels, self.names, self.weights
        )

    @cached_property
    def curves(self) -> list[ProximityCurve]:
        expanded = []
        for curve in self.site_curves:
            rows, starts = self._rows_along(curve.order)
            heights = np.repeat(curve.log_gradient, np.diff(starts))
            expanded.append(ProximityCurve(rows, heights, self.names))
        return expanded

    def field(self, values: NDArray[np.float64]) -> Field:
        positions = self.sites.frame.positions(values)
        wells = Wells(positions, self.variances[self.sites.of_row], self.weights)
        return Field._from_wells(wells, self.names)

    def probabilities(self, site_labels: NDArray[np.intp]) -> NDArray[np.float64]:
        (a, b), weights = self.graph.ends.T, self.graph.weights
        n = len(site_labels)
        same = weights * (site_labels[a] == site_labels[b])
        inside = np.bincount(a, same, n) + np.bincount(b, same, n) + 1e-300
        total = np.bincount(a, weights, n) + np.bincount(b, weights, n) + 1e-300
        return (inside / total)[self.sites.of_row]

    @cached_property
    def outlier_scores(self) -> NDArray[np.float64]:
        spreads = self.near.spreads
        return (spreads / (spreads + 4 * np.median(spreads)))[self.sites.of_row]

    def _rows_along(self, order: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The rows in an order of their sites, and where each site's rows start (and end)."""
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        places = places[self.sites.of_row]
        starts = np.append(0, np.cumsum(np.bincount(places)))
        if len(places) > len(order):
            return np.argsort(places * len(places) + np.arange(len(places))), starts
        rows = np.empty_like(places)
        rows[places] = np.arange(len(places))
        return rows, starts
