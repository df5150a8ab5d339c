"""ProximityClustering: the scikit-learn estimator."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from proxcore import _checks, _shapes
from proxcore._consensus import sites
from proxcore._consensus.consensus import Consensus
from proxcore.curve import ProximityCurve
from proxcore.dendrogram import Dendrogram
from proxcore.field import Field
from proxcore.tables import read_table


class ProximityClustering(ClusterMixin, BaseEstimator):
    """Clusters from the consensus of several proximity curves.

    Parameters
    ----------
    n_clusters : int, optional
        Where to cut the tree. By default the data decides, and may answer 1.
        The tree itself does not depend on it.
    min_cluster_size : float, optional
        The least total weight of a cluster; with no weights, a number of rows.
    bandwidth : float
        A factor on the width of every well.
    standardize : bool
        Divide each column, and its `errors`, by its standard deviation.
    n_curves : int
        How many curves to walk and pool. With 0, links rest on the wells' pull alone.
    random_state : int, RandomState or None
        Draws the curves' first points.
    n_jobs : int
        Threads; -1 is all cores. Results do not depend on it.

    Attributes
    ----------
    labels_ : (N,) int
        Each row's cluster, numbered from 0 by descending mass.
    n_clusters_ : int
    support_ : (K,) float
        `support_[k - 1]` is how strongly the data supports k clusters. The shares sum to 1.
    probabilities_ : (N,) float
        How firmly each row belongs to its cluster rather than to another, from 0 to 1.
    outlier_scores_ : (N,) float
        From 0 in a cluster's core towards 1 for noise.
    dendrogram_ : Dendrogram
        The consensus tree. `labels_` is `dendrogram_.labels(n_clusters=n_clusters_)`.
    field_ : Field
        The wells, on the columns that vary, standardised if that was asked for.
    curves_ : list of ProximityCurve
    varying_columns_ : (d,) int
        The input column behind each dimension of `field_`.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        min_cluster_size: float | None = None,
        bandwidth: float = 1.0,
        standardize: bool = False,
        n_curves: int = 4,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_clusters = n_clusters
        self.min_cluster_size = min_cluster_size
        self.bandwidth = bandwidth
        self.standardize = standardize
        self.n_curves = n_curves
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: None = None,
        sample_weight: ArrayLike | None = None,
        errors: ArrayLike | None = None,
    ) -> Self:
        """Build the tree and cut it.

        Parameters
        ----------
        X : (N, d) array or frame
        y : ignored
        sample_weight : (N,), optional
            Masses. A weight of 3 is three copies of the row; a row of weight 0 shapes nothing
            and takes the label of the nearest weighted row.
        errors : optional
            Measurement uncertainty, which widens each row's own well: standard deviations of
            shape (N, d), (N,) or (d,), or covariance matrices (N, d, d).
        """
        table = read_table(X)
        inputs = (
            table.values,
            table.names,
            sites.checked_weights(sample_weight, len(table.values)),
            sites.checked_errors(errors, table.values.shape),
        )
        # Nothing is stored until all has worked, so a failed fit leaves the last one intact.
        fitted = self._fitted(*inputs)
        validate_data(self, X, skip_check_array=True)
        vars(self).update(fitted)
        return self

    def predict(self, X: Any) -> NDArray[np.intp]:
        """The label of the nearest training row of positive weight."""
        check_is_fitted(self)
        values = read_table(X).values
        validate_data(self, X, skip_check_array=True, reset=False)
        known = self._consensus.sites
        nearest = sites.nearest_sites(known.points, known.frame.positions(values), self._threads())
        return self._site_labels[nearest]

    def recut(self, n_clusters: int | None = None) -> Self:
        """A fitted copy cut into `n_clusters` (None: the best supported), with no refit."""
        check_is_fitted(self)
        model = copy.copy(self).set_params(n_clusters=n_clusters)
        vars(model).update(model._cut(self._consensus))
        return model

    def refit(self, **params: Any) -> Self:
        """A new model with these parameters changed, fitted to the same data, weights and errors."""
        check_is_fitted(self)
        model = clone(self).set_params(**params)
        fitted = model._fitted(*self._inputs)
        vars(model).update(vars(self) | model.get_params() | fitted)
        return model

    @property
    def dendrogram_(self) -> Dendrogram:
        check_is_fitted(self)
        return self._consensus.dendrogram

    @property
    def curves_(self) -> list[ProximityCurve]:
        check_is_fitted(self)
        return self._consensus.curves

    @property
    def field_(self) -> Field:
        check_is_fitted(self)
        if "field" not in self._lazy:
            self._lazy["field"] = self._consensus.field(self._inputs[0])
        return self._lazy["field"]

    @property
    def probabilities_(self) -> NDArray[np.float64]:
        check_is_fitted(self)
        if "probabilities" not in self._lazy_cut:
            self._lazy_cut["probabilities"] = self._consensus.probabilities(self._site_labels)
        return self._lazy_cut["probabilities"]

    @property
    def outlier_scores_(self) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self._consensus.outlier_scores

    _consensus: Consensus
    _inputs: tuple[Any, ...]
    _site_labels: NDArray[np.intp]
    _lazy: dict[str, Any]
    _lazy_cut: dict[str, Any]

    def _threads(self) -> int:
        return 1 if self.n_jobs is None else _checks.integer("n_jobs", self.n_jobs, -(2**16))

    def _fitted(
        self,
        values: NDArray[np.float64],
        names: list[Any] | None,
        weights: NDArray[np.float64],
        errors: NDArray[np.float64] | None,
    ) -> dict[str, Any]:
        """The attributes of a fit to checked inputs."""
        smallest = self.min_cluster_size
        consensus = Consensus(
            sites.find_sites(values, weights, errors, self.standardize, self._threads()),
            weights,
            names,
            variance_factor=_shapes.variance_factor(self.bandwidth),
            n_curves=_checks.integer("n_curves", self.n_curves, 0),
            min_cluster_size=0
            if smallest is None
            else _checks.positive("min_cluster_size", smallest),
            random=check_random_state(self.random_state),
            n_jobs=self._threads(),
        )
        return {
            "_consensus": consensus,
            "_inputs": (values, names, weights, errors),
            "_lazy": {},
            "support_": consensus.tree.support,
            "varying_columns_": consensus.sites.frame.columns,
            **self._cut(consensus),
        }

    def _cut(self, consensus: Consensus) -> dict[str, Any]:
        """The attributes that depend on `n_clusters`."""
        if self.n_clusters is None:
            k = int(np.argmax(consensus.tree.support)) + 1
        else:
            k = _checks.integer("n_clusters", self.n_clusters, 1)
        if k > consensus.tree.most_clusters:
            raise ValueError(
                f"n_clusters={k}, but there are only {consensus.tree.most_clusters} clusters"
            )
        labels = consensus.dendrogram.labels(n_clusters=k)
        site_labels = np.empty(len(consensus.sites.points), np.intp)
        site_labels[consensus.sites.of_row] = labels
        return {"labels_": labels, "n_clusters_": k, "_site_labels": site_labels, "_lazy_cut": {}}
