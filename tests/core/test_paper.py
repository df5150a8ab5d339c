"""The paper's Iris experiment, against its Table 1 and an independent implementation."""

import json
from pathlib import Path

import numpy as np
import pytest

from proxcore import Ensemble, datasets, experiment

CURVES = json.loads(Path(__file__).with_name("iris_curves.json").read_text())
IRIS = datasets.iris()


@pytest.mark.parametrize("known", CURVES)
def test_most_probable_iris_curves(known):
    columns = [name.removesuffix(" (cm)") for name in known["columns"]]
    curve = experiment.paper_field(IRIS[columns]).curve()
    assert curve.order.tolist() == known["order"]
    expected = [-np.inf if value is None else value for value in known["log_gradient"]]
    np.testing.assert_allclose(curve.log_gradient, expected, rtol=0, atol=1e-8)
    published = np.round(150 * np.array(experiment.PAPER_TABLE_1[tuple(columns)]))
    assert published.tolist() == known["paper_correct_at_depths_2_to_5"]


@pytest.mark.parametrize("descent", ["scaled", "steepest"])
def test_table_1_is_within_three_flowers(descent):
    table = experiment.all_assignments(IRIS.iloc[:, :4], IRIS["species"], descent=descent)
    assert table.shape == (24, 4)
    for columns, published in experiment.PAPER_TABLE_1.items():
        missed = np.round(150 * table.loc[columns]) - np.round(150 * np.array(published))
        assert abs(missed).max() <= 3


def test_majority_accuracy():
    assert experiment.majority_accuracy([0, 0, 0, 1, 1], ["a", "a", "b", "b", None]) == 3 / 5
    with pytest.raises(ValueError, match="one value a point"):
        experiment.majority_accuracy([0, 1], ["a"])


def test_a_ridge_parts_the_two_close_groups():
    field = datasets.ridge()
    left, right = field.positions[5], field.positions[9]
    crossing = field.potential(np.linspace(left, right, 21))
    assert crossing[10] > 0.5 * max(crossing[0], crossing[-1])
    ensemble = Ensemble.sample(field)
    assert ensemble.same_cluster([5, 9]) < 0.2 < 0.8 < ensemble.same_cluster([5, 6])
