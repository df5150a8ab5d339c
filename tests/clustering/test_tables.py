import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from proxcore.tables import choose_features, read_table


def test_a_frame_gives_values_columns_and_names():
    frame = pd.DataFrame(
        {"a": pd.array([1, 2], "Int64"), "b": [True, False], 7: ["1.5", "2"]}, index=["x", "y"]
    )
    table = read_table(frame)
    assert table.values.tolist() == [[1, 1, 1.5], [2, 0, 2]]
    assert (table.columns, table.names) == (["a", "b", "7"], ["x", "y"])
    assert read_table(frame.reset_index(drop=True)).names is None


def test_values_are_a_copy():
    array = np.ones((3, 2))
    assert not np.shares_memory(read_table(array).values, array)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([[1, 2], [np.nan, 3], [4, np.inf]], "row 1, column 0; row 2, column 1"),
        (np.full((4, 2), np.nan), "and 3 more"),
        (pd.DataFrame({"a": pd.array([1, None], "Int64")}), "row 1, column 'a'"),
        (pd.DataFrame({"a": pd.array([True, None], "boolean")}), "row 1, column 'a'"),
        (pl.DataFrame({"a": [1, None]}), "row 1, column 'a'"),
        (np.ma.masked_equal([[1, -999]], -999), "row 0, column 1"),
        (pd.DataFrame({"a": [1, 2], "kind": ["cat", "dog"]}), "'kind' holds 'cat' in row 0"),
        (pd.DataFrame({"a": [1, "n/a", 3]}), "'a' holds 'n/a' in row 1"),
        (pl.DataFrame({"a": ["1", "two"]}), "'a' holds 'two' in row 1"),
        ([[1, 2], [3, "x"]], "column 1 holds 'x' in row 1"),
        (pd.DataFrame({"day": pd.to_datetime(["2020-01-01"])}), "'day' holds .*2020"),
        (pd.DataFrame({"day": pd.to_datetime(["2020-01-01"], utc=True)}), "'day' holds .*2020"),
        ([[1j]], "Complex"),
        ([[1, 2], [3]], "same number of columns"),
        ([1, 2, 3], "Reshape"),
        (np.empty((0, 2)), "0 sample"),
        ([], "0 sample"),
        (pd.DataFrame(), "0 sample"),
    ],
)
def test_bad_tables_are_refused_with_the_place(table, message):
    with pytest.raises(ValueError, match=message):
        read_table(table)


@pytest.mark.parametrize("table", [sparse.eye(3), np.array([[{}, 1]], object)])
def test_other_objects_are_a_type_error(table):
    with pytest.raises(TypeError):
        read_table(table)


def test_a_table_beyond_memory_is_refused():
    with pytest.raises(MemoryError, match="GB"):
        read_table(np.broadcast_to(1.0, (10**11, 10)))


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_features_are_the_numbers_that_measure_something(make):
    choice = choose_features(
        make(
            {
                "n": [3, 1, 2, 6, 5, 4],
                "kept rows": [1, 2, 3, 7, 8, 11],
                "patient_id": [907, 12, 455, 31, 78, 600],
                "kind": list("abcabc"),
                "alive": [True, False] * 3,
                "income": [900.0, 1500, None, 7000, 300, 2200],
                "age": [31, 25, 47, 52, 38, 29],
                "typo": ["1.5", "2", "oops", "4", "5", "1"],
            }
        )
    )
    assert choice.columns == ["income", "age", "typo"]
    assert choice.left_out == {
        **dict.fromkeys(["n", "kept rows", "patient_id"], "it counts the rows"),
        "kind": "it holds text",
        "alive": "it holds true or false",
    }
    assert choice.dominant == "income"


def test_a_lone_counter_is_kept_and_dominates_nothing():
    choice = choose_features(pd.DataFrame({"x": range(9)}))
    assert (choice.columns, choice.dominant) == (["x"], None)
