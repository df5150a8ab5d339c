"""Wells packed for the walk kernels. `_kernels/state.pxi` and `tree.pxi` give the layouts."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from proxcore._kernels.dispatch import walk
from proxcore._neighbours import spatial_order
from proxcore._wells import Floats, Wells

_LANES = 16
# The most that the largest length may exceed the smallest, in float64 and in float32.
_EXACT_RANGE, _FAST_RANGE = 1e100, 1e24
_FAST_MASS_RANGE = 1e10
# Mean variance times mean inverse variance, beyond which rᵀBr has no digits left in float32.
_FAST_ECCENTRICITY = 1e4
_EMPTY = 1e17


@dataclass(frozen=True)
class Tree:
    nodes: NDArray[np.float32]
    links: NDArray[np.int32]
    tallies: Floats
    far_weights: Floats
    n_lowest: int


@dataclass(frozen=True)
class Sources:
    """Wells in blocks of 16, at (position - origin) / unit. With a tree they are float32."""

    blocks: NDArray[Any]
    positions: Floats
    rows: NDArray[np.int32]
    slots: NDArray[np.int32]
    tree: Tree | None
    origin: Floats
    unit: float
    log_constant: float  # ln of the density at a depth of 1

    def reaches(self, places: Floats) -> NDArray[np.bool_]:
        """Which coordinates are near enough for the sums to stay in range."""
        return abs(places - self.origin) <= (1e70 if self.tree is None else 1e14) * self.unit

    def copy(self) -> "Sources":
        """One that a walker may remove wells from."""
        blocks = _aligned(self.blocks.shape, self.blocks.dtype)
        blocks[...] = self.blocks
        if self.tree is None:
            return replace(self, blocks=blocks, rows=self.rows.copy(), slots=self.slots.copy())
        nodes = _aligned(self.tree.nodes.shape, np.float32)
        nodes[...] = self.tree.nodes
        tree = replace(self.tree, nodes=nodes, tallies=self.tree.tallies.copy())
        return replace(self, blocks=blocks, tree=tree)


def pack(wells: Wells, fast: bool) -> Sources:
    """Sources for the exact or the fast walk. Wells that float32 cannot hold get exact ones."""
    n, d = wells.positions.shape
    low, high = bounds(wells.positions)
    # Subtracting an origin rounds, which could undo the exact walk's ties.
    origin = np.clip(0.0, low, high) if fast else np.zeros(d)
    spreads = wells.variances if wells.variances.ndim < 3 else wells.diagonals()
    smallest = math.sqrt(spreads.min())
    largest = max(math.sqrt(spreads.max()), *abs(low - origin), *abs(high - origin))
    if not largest / _EXACT_RANGE <= smallest:
        raise ValueError(
            f"positions and scales must lie within a factor of {_EXACT_RANGE:g} of each other, "
            f"but they run from {smallest:.3g} to {largest:.3g}"
        )
    mass_unit = float(wells.masses.max()) or 1.0
    lightest = wells.masses.min(where=wells.masses > 0, initial=mass_unit)
    if fast and (largest / _FAST_RANGE > smallest or lightest < mass_unit / _FAST_MASS_RANGE):
        return pack(wells, False)
    # A power of two, so that scaling loses nothing.
    unit = 2.0 ** round((math.log2(smallest) + math.log2(largest)) / 2)

    rows = slots = np.arange(n, dtype=np.int32)
    positions = (wells.positions - origin) / unit
    variances = wells.variances.reshape(n, -1) / unit**2
    masses = wells.masses / mass_unit
    if fast and not wells.in_spatial_order:
        rows = spatial_order(positions)
        slots = np.empty_like(rows)
        slots[rows] = np.arange(n, dtype=np.int32)
        positions, variances, masses = (a.take(rows, 0) for a in (positions, variances, masses))

    n_shape = d * (d + 1) // 2 if d <= 3 else (0, d, d * (d + 1) // 2)[wells.variances.ndim - 1]
    shape = (-(-n // _LANES), (1 + fast) * d + 2 + n_shape, _LANES)
    blocks = _aligned(shape, np.float32 if fast else np.float64)
    profiles = np.empty((2, n))
    positions = np.ascontiguousarray(positions)
    walk.pack(positions, np.ascontiguousarray(variances), masses, blocks, profiles)
    if fast and not profiles[1].max() <= _FAST_ECCENTRICITY:
        return pack(wells, False)
    tree = _build_tree(positions, masses, *profiles) if fast else None
    log_constant = (
        math.lgamma((d + 1) / 2)
        - (d + 1) / 2 * math.log(math.pi)
        + math.log(mass_unit)
        - d * math.log(unit)
    )
    return Sources(blocks, positions, rows, slots, tree, origin, unit, log_constant)


def bounds(points: Floats) -> Floats:
    """The low and the high corner, (2, d)."""
    if points.shape[1] > 8:
        return np.array([points.min(axis=0), points.max(axis=0)])
    # NumPy is many times slower down a few columns at once.
    return np.array([(column.min(), column.max()) for column in points.T]).T


def _aligned(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An empty array whose rows of lanes do not straddle cache lines."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.empty(size + 64, dtype=np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


def _build_tree(positions: Floats, masses: Floats, spreads: Floats, eccentricity: Floats) -> Tree:
    """Summarise each run of 16 wells, then each run of 16 summaries, until one block is left."""
    n, d = positions.shape
    # Far away, a well's pull averaged over directions goes with its mass times its mean width.
    weights = far_weights = masses * np.sqrt(spreads)
    unroundness = np.sqrt(np.maximum(eccentricity - 1, 0)) * (d + 1) / 8
    low = high = centres = positions
    counts, moments = np.ones(n), None
    nodes, tallies = [], []
    while not nodes or len(nodes[-1]) > _LANES:
        starts = np.arange(0, len(counts), _LANES)
        low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
        inner_centres, centres = centres, (low + high) / 2
        arms = inner_centres - np.repeat(centres, _LANES, axis=0)[: len(counts)]
        arms *= weights[:, None]
        moments = np.add.reduceat(arms if moments is None else arms + moments, starts)
        counts, weights, unroundness = (
            np.add.reduceat(values, starts) for values in (counts, weights, unroundness)
        )
        spreads = np.maximum.reduceat(spreads, starts)

        rounded = centres.astype(np.float32)
        level = np.zeros((len(counts) + -len(counts) % _LANES, 4 * d + 3))
        level[:, 0] = _EMPTY
        level[: len(counts)] = np.column_stack(
            [
                rounded,
                centres - rounded,
                (high - low) * (0.5 + 1e-6),  # rounding must never shrink a box
                moments / np.where(weights > 0, weights, 1)[:, None],
                weights,
                ((high - low) ** 2).sum(axis=1) + 6 * d * spreads,
                unroundness / counts,
            ]
        )
        tally = np.zeros((len(level), d + 2))
        tally[: len(counts)] = np.column_stack([counts, weights, moments])
        nodes.append(level)
        tallies.append(tally)

    first_blocks = np.cumsum([0] + [len(level) // _LANES for level in nodes])
    links = np.full((first_blocks[-1], 2), -1, dtype=np.int32)
    for index, (start, stop) in enumerate(pairwise(first_blocks)):
        within = np.arange(stop - start)
        links[start:stop, 0] = _LANES * within + (first_blocks[index - 1] if index else 0)
        if stop < len(links):
            links[start:stop, 1] = _LANES * stop + within
    blocks = _aligned((len(links), 4 * d + 3, _LANES), np.float32)
    blocks[...] = np.concatenate(nodes).reshape(len(links), _LANES, -1).transpose(0, 2, 1)
    return Tree(blocks, links, np.concatenate(tallies), far_weights, int(first_blocks[1]))
