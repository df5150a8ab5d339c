"""What the estimator offers beyond labels: probabilities, outlier scores, errors, and k = 1."""

import numpy as np
from hdbscan import HDBSCAN
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, confusion_matrix, roc_auc_score

from proxcore import ProximityClustering

from .families import generate
from .methods import Labelled, shuffled

_DRAWS = 12


def mistake_detection() -> float:
    """The mean AUC with which low probabilities find misassigned points in overlapping blobs."""
    areas = []
    for draw in range(_DRAWS):
        points, labels = generate("overlapping", draw)
        model = ProximityClustering(int(labels.max())).fit(points)
        counts = confusion_matrix(model.labels_, labels - 1)
        wrong = linear_sum_assignment(counts, maximize=True)[1][model.labels_] != labels - 1
        if wrong.any():
            areas.append(roc_auc_score(wrong, -model.probabilities_))
    return float(np.mean(areas))


def noise_detection(suite: dict[str, Labelled]) -> tuple[float, float]:
    """Mean AUCs for marked noise: ours, and the better of hdbscan's at sizes 5 and 15."""
    areas = []
    print("\nAUC for marked noise: ours, hdbscan at min_cluster_size 5 and 15")
    for name, data in suite.items():
        points, labellings = shuffled(data, 0)
        if marks := [labels == 0 for labels in labellings if not labels.all()]:
            models = (ProximityClustering(), *(HDBSCAN(min_cluster_size=size) for size in (5, 15)))
            found = [np.nan_to_num(model.fit(points).outlier_scores_) for model in models]
            areas.append([np.mean([roc_auc_score(mark, s) for mark in marks]) for s in found])
            print(f"{name:28}", *(f"{area:.3f}" for area in areas[-1]))
    ours, *theirs = np.mean(areas, axis=0) if areas else (np.nan, np.nan)
    return float(ours), float(max(theirs))


def gain_from_errors() -> tuple[float, float]:
    """Scores with and without `errors`, on blobs where a third of the cells are badly measured."""
    pairs = []
    for draw in range(_DRAWS):
        rng = np.random.default_rng(draw)
        k, d = int(rng.integers(3, 7)), int(rng.integers(2, 7))
        labels = rng.integers(k, size=1200)
        errors = np.where(rng.random((len(labels), d)) < 1 / 3, 6.0, 0.2)
        points = rng.uniform(-8, 8, (k, d))[labels] + rng.normal(0, np.hypot(1, errors))
        fits = [ProximityClustering(k).fit(points, errors=given) for given in (errors, None)]
        pairs.append([adjusted_rand_score(labels, model.labels_) for model in fits])
    with_errors, without = np.mean(pairs, axis=0)
    return float(with_errors), float(without)


def share_left_whole() -> float:
    """How often one Gaussian blob, or uniform noise, comes back as one cluster."""
    rng = np.random.default_rng(0)
    counts = [
        ProximityClustering().fit(draw(size=(n, d))).n_clusters_
        for draw in (rng.normal, rng.uniform)
        for n in (50, 200, 1000, 5000)
        for d in (1, 2, 2, 3, 5, 20)
    ]
    return float(np.mean(np.equal(counts, 1)))
