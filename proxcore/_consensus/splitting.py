"""The top of the tree: the valley tree's splits, redrawn and extended where clusters are blobs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from proxcore._consensus import valleys
from proxcore._consensus.blobs import Blobs, Labels, Rows
from proxcore._consensus.links import Floats
from proxcore._kernels import merge as kernel

P = dict(z0=3.1, zmf=1.0, zgate=0.45, ev=0.0, be=1.0, eps=0.05, big=0.3, g0=0.15, g2=0.15, ord=0.0, rounds=3, extra=6, gmf=0.25, log=0, look=1., lk=0.3, dn=1., xs=0.3)
_MOST_TRIALS = 64


class Split(NamedTuple):
    """A way to part one cluster: the rows that leave it, the evidence, and its place in line."""

    leaving: Rows
    evidence: float
    priority: float


class Top(NamedTuple):
    """Splits in rank order: split j takes cluster j + 1 out of cluster `parents[j]`.

    `labels` are the sites' clusters after all of them.
    """

    labels: Labels
    parents: list[int]
    evidence: list[float]

    def pairs(self) -> NDArray[np.int32]:
        """The clusters that merge, first merge first."""
        taken = np.arange(1, len(self.parents) + 1)
        return np.column_stack([self.parents, taken])[::-1].astype(np.int32, order="C")

    def cut(self, n_clusters: int) -> Labels:
        """The sites' clusters after only the first splits."""
        undone = self.pairs()[: len(self.parents) + 1 - n_clusters]
        return kernel.join(undone, len(self.parents) + 1)[0][self.labels]

    def left_to_right(self, n_clusters: int) -> NDArray[np.intp]:
        """The clusters of a cut, in the order in which the tree draws them."""
        return kernel.line_up(self.pairs()[len(self.parents) + 1 - n_clusters :])[0]


class Splitter:
    """Makes splits from the top down, each by the valley tree or by a pair of wells."""

    def __init__(self, tree: valleys.ValleyTree, blobs: Blobs, least: float) -> None:
        self.tree, self.blobs, self.least = tree, blobs, least
        order, splits = kernel.line_up(np.ascontiguousarray(tree.pairs[::-1]))
        self.places = np.argsort(order).astype(np.int32)[tree.pieces.of_site]
        self.splits = splits[::-1]
        # Each split divides the run between its nearest higher-ranked splits.
        self.spans = np.empty((len(splits), 2), np.intp)
        made = np.array([0, len(order)])
        for rank, split in enumerate(self.splits):
            at = np.searchsorted(made, split)
            self.spans[rank] = made[at - 1 : at + 1]
            made = np.concatenate([made[:at], [split], made[at:]])
        self.smaller = self._side_sums(self.places, blobs.masses).min(axis=0)

    def supported(self) -> tuple[Top, Floats]:
        """The splits that the data supports, and the support for each number of clusters."""
        evidence = self.tree.evidence
        support = valleys.support(evidence)
        count = int(np.argmax(support))
        labels, parents = self._valley_cut(count)
        top = Top(labels, parents, evidence[:count].tolist())
        for round_ in range(P["rounds"]):
            if top.parents:
                top = top._replace(labels=self.blobs.refined(top.labels, self.least))
            if round_ == P["rounds"] - 1:
                break
            before = len(top.parents)
            top, waiting = self._split(top, None)
            if len(top.parents) == before:
                break
        # Each split by wells multiplies the odds of the count before it.
        further = [*top.evidence[count:], *[min(s.evidence, -0.01) for s in waiting[:1]]]
        odds = support[count] * np.exp(np.cumsum(np.minimum(further, 2)))
        support = np.append(support, np.zeros(max(count + 1 + len(odds) - len(support), 0)))
        reached = slice(count + 1, count + 1 + len(odds))
        support[reached] = np.maximum(support[reached], odds)
        return top, support / support.sum()

    def extended(self, top: Top) -> Top:
        """A few more splits, although the data does not ask for them."""
        return self._split(top, P["extra"])[0]

    def _valley_cut(self, count: int) -> tuple[Labels, list[int]]:
        labels = np.zeros(len(self.splits) + 1, np.int32)
        parents = []
        for rank in range(count):
            parents.append(int(labels[self.splits[rank]]))
            labels[self.splits[rank] : self.spans[rank, 1]] = rank + 1
        return labels[self.places], parents

    def _split(self, top: Top, count: int | None) -> tuple[Top, list[Split]]:
        """Make `count` more splits, or with None all that have evidence; also those left over."""
        labels, parents, evidence = top.labels.copy(), list(top.parents), list(top.evidence)
        clusters = valleys.members(labels)
        largest = sorted(range(len(clusters)), key=lambda label: -len(clusters[label]))
        waiting = {label: self._propose(clusters[label]) for label in largest[:_MOST_TRIALS]}
        for _ in range(_MOST_TRIALS if count is None else count):
            ready = {
                label: split
                for label, split in waiting.items()
                if split and (count is not None or split.evidence > 0)
            }
            if not ready:
                break
            parent = max(ready, key=lambda label: ready[label].evidence if count is None else ready[label].priority)
            leaving = ready[parent].leaving
            parents.append(parent)
            evidence.append(ready[parent].evidence)
            labels[leaving] = len(clusters)
            clusters[parent] = clusters[parent][labels[clusters[parent]] == parent]
            clusters.append(leaving)
            for label in (parent, len(clusters) - 1):
                waiting[label] = self._propose(clusters[label])
        left = sorted(filter(None, waiting.values()), key=lambda split: -split.priority)
        return Top(labels, parents, evidence), left

    def _side_sums(self, places: Labels, values: Floats | None) -> Floats:
        """For each split of the valley tree, the sums (2, S) of the values on its two sides."""
        below = np.append(0, np.cumsum(np.bincount(places, values, len(self.splits) + 1)))
        return np.diff(below[np.array([self.spans[:, 0], self.splits, self.spans[:, 1]])], axis=0)

    def _valley_sides(self, rows: Rows) -> tuple[Labels | None, float, float]:
        """The first split of the valley tree that lies mainly among these rows."""
        places = self.places[rows]
        smaller = self._side_sums(places, self.blobs.masses[rows]).min(axis=0)
        inside = smaller >= np.maximum(0.4 * self.smaller, self.least)
        if not inside.any():
            return None, -5.0, -5.0
        rank = int(np.argmax(inside))
        sides = (places >= self.splits[rank]).astype(np.int32)
        # Sites that wells brought here from elsewhere in the tree join the nearer side.
        foreign = (places < self.spans[rank, 0]) | (places >= self.spans[rank, 1])
        if foreign.any():
            native = np.flatnonzero(~foreign)
            native = native[:: -(-len(native) // 256)]
            points = self.blobs.points
            known = points[rows[native]]
            distances = (known**2).sum(axis=1) - 2 * points[rows[foreign]] @ known.T
            sides[foreign] = sides[native][distances.argmin(axis=1)]
        return sides, self.tree.evidence[rank], self.tree.priorities[rank]

    def _propose(self, rows: Rows, look_ahead: bool = True) -> Split | None:
        sides, valley, priority = self._valley_sides(rows)
        wells = self.blobs.bisect(rows, sides, self.least) if len(rows) >= 10 else None
        evidence = -3.0
        if wells:
            misfit = max(wells.misfit, 0)
            hollow = wells.dip - P["z0"] - P["zmf"] * misfit + P["ev"] * (np.clip(valley, -4, 0) + 2)
            gain = (wells.gain - P["be"] * wells.cost - P["eps"]) * 10
            fits = misfit < P["g0"] + P["g2"] * min(wells.gain, 1)
            if misfit < P["zgate"]:
                evidence = max(evidence, hollow)
            if fits and wells.gain > P["gmf"] and len(rows) > P["big"] * len(self.places) and np.bincount(wells.sides).min() > P["dn"] * self.blobs.points.shape[1]:
                evidence = max(evidence, gain)
            if look_ahead and evidence <= 0 and wells.dip > P["z0"] - P["look"]:
                # Two pairs of blobs are no pair of blobs, but each of their halves is.
                halves = [self._propose(rows[wells.sides == side], False) for side in (0, 1)]
                evidence = max(evidence, min(wells.dip - P["z0"], 0) + sum(max(h.evidence, 0) for h in halves if h) / 2 - P["lk"])
            if P["log"]:
                print("   ", np.bincount(wells.sides), np.round(wells[1:], 2), round(valley, 1), round(evidence, 1))
            if fits or evidence > 0:
                sides = wells.sides
                priority += P["ord"] * (evidence + 3)
        if sides is None:
            return None
        priority += P["xs"] * np.log(np.bincount(sides, minlength=2).min())
        return Split(rows[sides == 1], evidence, priority)
