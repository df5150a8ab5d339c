import numpy as np
import pytest
from examples import FORMS, audit, blobs, random_field
from reference import Reference

from proxcore import Field

both_methods = pytest.mark.parametrize("method", ["exact", "fast"])


@pytest.mark.parametrize("d", [1, 2, 3, 10])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("descent", ["scaled", "steepest"])
def test_exact_curve_is_the_plain_walk(d, form, descent):
    field = random_field(d, form, n=35)
    order, log_gradient = Reference(field).walk(3, descent)
    curve = field.curve(first=3, descent=descent)
    np.testing.assert_array_equal(curve.order, order)
    np.testing.assert_allclose(curve.log_gradient, log_gradient, atol=1e-9)


def test_a_start_descends_to_its_first_point():
    field = random_field(2)
    reference = Reference(field)
    for start in field.random_starts(10):
        assert field.curve(start=start).order[0] == reference.closest(reference.descend(start))


@both_methods
def test_copies_go_by_lowest_row_and_make_no_minima(method):
    positions = np.array([[5.0, 5]] + [[0.1, 0.3]] * 40 + [[9, 9]])
    curve = Field(positions, scales=0.3).curve(start=(0, 0), method=method)
    assert curve.order.tolist() == [*range(1, 41), 0, 41]
    assert len(set(curve.log_gradient[:40])) == 1


@pytest.mark.parametrize("side", [-3, 3])
def test_a_minimum_midway_goes_to_the_lowest_row(side):
    field = Field([[0.1, 0], [-0.1, 0]], scales=1)
    assert field.first_points([side, 1]) == 0


@both_methods
def test_a_zero_gradient_is_minus_infinity(method):
    curve = Field([[-1.0], [0], [1]], scales=0.2).curve(first=1, method=method)
    assert curve.log_gradient[[0, 2]].tolist() == [-np.inf, -np.inf]
    assert Field([[1, 2]]).curve(method=method).log_gradient.tolist() == [-np.inf]


@both_methods
@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e9, 0), (1, 2e9)])
def test_units_and_offsets_change_nothing(method, factor, shift):
    positions = np.round(blobs(60, 2) * 1024) / 1024
    plain = Field(positions, scales=0.2).curve(first=0)
    moved = Field(positions * factor + shift, scales=0.2 * factor).curve(first=0, method=method)
    agreed = len(plain) if method == "exact" else 15
    np.testing.assert_array_equal(moved.order[:agreed], plain.order[:agreed])
    expected = plain.log_gradient[:agreed] - 3 * np.log(factor)
    np.testing.assert_allclose(moved.log_gradient[:agreed], expected, atol=0.05)


def test_auto_is_exact_at_2000_points():
    field = Field.from_data(blobs(2000, 2))
    auto, exact = field.curve(first=0), field.curve(first=0, method="exact")
    np.testing.assert_array_equal(auto.log_gradient, exact.log_gradient)


@pytest.mark.parametrize("d", [1, 2, 3, 10, 24])
@pytest.mark.parametrize("bandwidth", [0.5, 1, 5])
def test_fast_steps_are_the_exact_ones(d, bandwidth):
    field = Field.from_data(blobs(2500, d), bandwidth=bandwidth)
    close, same = audit(field, field.curve(first=0, method="fast"), 600)
    assert close >= 0.95
    assert same >= 0.975  # 98%, less the sampling error of 600 steps


@pytest.mark.parametrize(
    "field",
    [
        Field(blobs(2500, 2), scales=30),
        Field(blobs(2500, 2), scales=(0.3, 0.03), angles=1),
        Field(blobs(2500, 2), scales=0.05, masses=np.geomspace(1e-3, 1e3, 2500)),
        Field(np.vstack([blobs(1250, 2), blobs(1250, 2, seed=1) + 1e8]), scales=0.05),
        Field(blobs(2500, 2).round(), scales=0.3, masses=np.linspace(1, 3, 2500)),
        random_field(5, "diagonal", n=2500),
        random_field(4, "whole", n=2500),
    ],
    ids=["wide", "aligned", "uneven masses", "far apart", "copies", "diagonal", "whole"],
)
def test_fast_steps_in_awkward_fields(field):
    close, same = audit(field, field.curve(first=0), 300)
    assert close >= 0.95
    assert same >= 0.97


@pytest.mark.parametrize("decimals", [9, 0])
def test_fast_sums_are_near_the_exact_ones(decimals):
    field = Field.from_data(blobs(5000, 2).round(decimals))
    places, active = field.random_starts(500), np.arange(5000) % 3 > 0
    exact = field.log_density(places, active=active)
    errors = abs(field.log_density(places, active=active, method="fast") - exact)
    assert np.median(errors) < 0.02
    assert errors.max() < 0.1
    firsts = [field.first_points(places, active=active, method=m) for m in ("exact", "fast")]
    assert active[firsts[1]].all()
    assert (firsts[0] == firsts[1]).mean() >= 0.95


def test_fast_sums_far_from_the_points_in_many_dimensions():
    field = Field.from_data(blobs(3000, 24))
    places = np.random.default_rng(0).normal(size=(30, 24)) * np.geomspace(1, 1e4, 30)[:, None]
    np.testing.assert_allclose(
        field.log_density(places, method="fast"), field.log_density(places), atol=0.1
    )


@both_methods
@pytest.mark.parametrize("seed", range(40))
def test_any_field_gives_a_whole_curve(seed, method):
    """Sizes around the block edges, with lengths and masses spread over many powers of ten."""
    rng = np.random.default_rng(seed)
    n, d = rng.choice([1, 2, 15, 16, 17, 255, 257, 300]), rng.choice([1, 2, 3, 4, 40])
    powers = rng.choice([0, 1, 4, 10])

    def spread(*shape):
        return 10 ** rng.uniform(-powers, powers, shape)

    positions = rng.normal(size=(n, d)).round(rng.choice([0, 9])) * spread(n, 1)
    field = Field(positions, scales=spread(n, rng.choice([1, d])), masses=spread(n))
    descent = "steepest" if seed % 2 and d < 40 else "scaled"
    curve = field.curve(start=field.random_starts(1)[0], method=method, descent=descent)
    assert sorted(curve.order) == list(range(n))
    assert not np.isnan(curve.log_gradient).any()
    assert np.isfinite(field.log_density(positions, method=method)).all()
