"""The methods, and how a clustering is scored."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from fast_hdbscan import PLSCAN
from genieclust import Genie
from hdbscan import HDBSCAN
from lumbermark import Lumbermark
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from proxcore import ProximityClustering

# Points, and one or more reference labellings in which 0 marks noise.
Labelled = tuple[NDArray[np.float64], list[NDArray[np.intp]]]

SEEDS = (0, 1, 2)
OURS, OURS_AUTO = "ours", "ours (auto)"
# Each peer's estimator for a given k, and whether it uses that k.
PEERS: dict[str, tuple[Callable[[int], Any], bool]] = {
    "Lumbermark": (lambda k: Lumbermark(n_clusters=k), True),
    "Genie": (lambda k: Genie(n_clusters=k), True),
    "mixture": (lambda k: GaussianMixture(k, random_state=0), True),
    "k-means": (lambda k: KMeans(k, n_init=10, random_state=0), True),
    "HDBSCAN": (lambda _: HDBSCAN(min_cluster_size=15), False),
    "PLSCAN": (lambda _: PLSCAN(), False),
}
_LARGEST_SET = 10_000


def read_suite(folder: Path) -> dict[str, Labelled]:
    """The folder's sets of at most 10,000 points."""
    suite = {}
    for path in sorted(folder.rglob("*.data.gz")):
        stem = path.name.removesuffix(".data.gz")
        files = sorted(path.parent.glob(f"{stem}.labels*.gz"))
        labellings = [np.loadtxt(file, dtype=np.intp) for file in files]
        if labellings and len(labellings[0]) <= _LARGEST_SET:
            suite[f"{path.parent.name}/{stem}"] = (np.loadtxt(path, ndmin=2), labellings)
    return suite


def shuffled(data: Labelled, seed: int) -> Labelled:
    """The rows in random order, since files are sorted by class, less constant columns."""
    points, labellings = data
    order = np.random.default_rng(seed).permutation(len(points))
    varying = points.compress(np.ptp(points, axis=0) > 0, axis=1)
    return varying.take(order, axis=0), [labels[order] for labels in labellings]


def score(labellings: list[NDArray[np.intp]], cluster: Callable[[int], NDArray[Any]]) -> float:
    """The best adjusted Rand index over the labellings, on the rows that each calls no noise."""
    return max(
        adjusted_rand_score(labels[labels > 0], cluster(int(labels.max()))[labels > 0])
        for labels in labellings
    )


def score_ours(data: Labelled, seed: int, **params: Any) -> dict[str, float]:
    points, labellings = shuffled(data, seed)
    model = ProximityClustering(random_state=seed, **params).fit(points)
    return {
        OURS: score(labellings, lambda k: model.recut(k).labels_),
        OURS_AUTO: score(labellings, lambda _: model.labels_),
    }


def score_peers(data: Labelled) -> dict[str, float]:
    points, labellings = shuffled(data, 0)
    # Lumbermark refuses a single column; a column of zeros changes no distance.
    points = np.pad(points, ((0, 0), (0, int(points.shape[1] == 1))))

    def score_one(make: Callable[[int], Any], takes_k: bool) -> float:
        found = None if takes_k else make(0).fit_predict(points)
        return score(labellings, lambda k: make(k).fit_predict(points) if found is None else found)

    return {name: score_one(*peer) for name, peer in PEERS.items()}
