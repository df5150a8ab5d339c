import pickle

import numpy as np
import pytest
from examples import blobs, random_field
from reference import Reference

import proxcore
from proxcore import Ensemble, Field, ProximityCurve

CUTS = [{}, {"depth": 1}, {"depth": 2}, {"depth": 4}, {"n_clusters": 3}]


@pytest.fixture(scope="module")
def ensemble():
    return Ensemble.sample(random_field(2, n=120), n_starts=200)


def test_d_counts_the_first_points_of_the_starts():
    field, window = random_field(2, n=20), [[-1, 0], [4, 2]]
    ensemble = Ensemble.sample(field, n_starts=60, window=window)
    assert ((ensemble.starts >= window[0]) & (ensemble.starts <= window[1])).all()
    reference = Reference(field)
    firsts = [reference.closest(reference.descend(start)) for start in ensemble.starts]
    np.testing.assert_allclose(ensemble.first_probabilities, np.bincount(firsts, minlength=20) / 60)
    assert list(ensemble.curves) == sorted(set(firsts)) == ensemble.orders[:, 0].tolist()
    expected = reference.walk(min(firsts))[1]
    np.testing.assert_allclose(ensemble.log_gradients[0], expected, atol=1e-9)


@pytest.mark.parametrize("cut", CUTS)
def test_probabilities_are_sums_of_d(ensemble, cut):
    labels = np.array([curve.dendrogram().labels(**cut) for curve in ensemble.curves.values()])
    d = ensemble.first_probabilities[list(ensemble.curves)]
    matrix = np.einsum("c,cij->ij", d, labels[:, :, None] == labels[:, None, :])
    np.testing.assert_allclose(ensemble.comembership(**cut), matrix, atol=1e-12)
    rng = np.random.default_rng(0)
    for size in (1, 2, 2, 3, 3, 5):
        rows = rng.permutation(ensemble.most_probable.order[rng.integers(110) :][:8])[:size]
        expected = d[np.ptp(labels[:, rows], axis=1) == 0].sum()
        assert ensemble.same_cluster(rows, **cut) == pytest.approx(expected)
        part = ensemble.comembership(rows=rows, **cut)
        np.testing.assert_allclose(part, matrix[np.ix_(rows, rows)], atol=1e-12)


def test_curves_are_walked_once_and_only_when_needed():
    stages = []
    with proxcore.monitor(lambda description, _: stages.append(description)):
        ensemble = Ensemble.sample(random_field(2))
        assert "Walking curves" not in stages
        first = ensemble.most_probable
        assert "Walking curves" in stages
    assert ensemble.curves[first.order[0]] is first
    assert any(curve is first for curve in ensemble.curves.values())


def test_weights_and_repeated_curves():
    one = ProximityCurve([0, 1, 2, 3], [0, -5, 0, -np.inf])
    other = ProximityCurve([1, 2, 3, 0], [0, -5, 0, -np.inf])
    ensemble = Ensemble([one, other, one], [1, 2, 5])
    assert ensemble.first_probabilities.tolist() == pytest.approx([0.75, 0.25, 0, 0])
    assert ensemble.same_cluster([1, 2]) == pytest.approx(0.25)
    with pytest.raises(ValueError, match="two different curves from row 0"):
        Ensemble([one, ProximityCurve([0, 2, 1, 3], one.log_gradient)])
    with pytest.raises(ValueError, match=r"weights .* row 1"):
        Ensemble([one, other], [1, -1])
    with pytest.raises(ValueError, match="rows must be from 0 to 3"):
        ensemble.same_cluster([0, 4])


def test_pickling_keeps_unwalked_curves():
    ensemble = Ensemble.sample(random_field(2))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ensemble)).orders, ensemble.orders)


def test_picture_shows_the_matrix(ensemble):
    from matplotlib.figure import Figure

    image = ensemble.plot(depth=3, ax=Figure().add_subplot()).images[0].get_array()
    order = ensemble.most_probable.order
    np.testing.assert_allclose(image, ensemble.comembership(depth=3)[np.ix_(order, order)])


def test_requests_beyond_memory_are_refused_with_their_size():
    field = Field(blobs(500_000, 2), scales=0.01)
    with pytest.raises(MemoryError, match=r"2,000\.0 GB.*same_cluster"):
        Ensemble.sample(field, n_starts=5).comembership()
    with pytest.raises(MemoryError, match="fewer curves"):
        field.curves(range(100_000))
    with pytest.raises(MemoryError, match="n_starts"):
        Ensemble.sample(field, n_starts=10**12)
    with pytest.raises(MemoryError, match="The grid"):
        field.log_density_grid(np.arange(10**6), np.arange(10**6))
