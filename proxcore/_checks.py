"""Argument checks that the public classes share. Each error names its argument."""

import os
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Where the platform does not report its memory.
_ASSUMED_MEMORY = 16 << 30


def integer(name: str, value: Any, low: int, high: int | None = None) -> int:
    """`value` as an int from `low` to `high`, both included."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    whole = int(value)
    if whole < low or (high is not None and whole > high):
        allowed = f"at least {low}" if high is None else f"from {low} to {high}"
        raise ValueError(f"{name} must be {allowed}, not {whole}")
    return whole


def positive(name: str, value: Any) -> float:
    """`value` as a finite float above zero."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """`value`, if it is one of `options`."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def instance(name: str, value: Any, kind: type) -> None:
    """Raise unless `value` is of that class."""
    if not isinstance(value, kind):
        raise TypeError(f"{name} must be a {kind.__name__}, not {type(value).__name__}")


def floats(name: str, values: ArrayLike) -> NDArray[np.float64]:
    """A float64 copy of `values` in C order."""
    try:
        if np.iscomplexobj(values):
            raise ValueError("they are complex")
        return np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from error


def every_row(name: str, good: NDArray[np.bool_], requirement: str) -> None:
    """Raise unless `good` is all true, naming the first rows where it is not."""
    if good.all():
        return
    rows = np.flatnonzero(~good.reshape(len(good), -1).all(axis=1))
    if len(rows) == 1:
        raise ValueError(f"{name} must be {requirement}, but row {rows[0]} is not")
    listed = ", ".join(map(str, rows[:5]))
    more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    raise ValueError(f"{name} must be {requirement}, but rows {listed}{more} are not")


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only view of `array`."""
    view = array.view()
    view.flags.writeable = False
    return view


def require_memory(n_bytes: float, what: str, instead: str) -> None:
    """Refuse a request for more than half the machine's memory, before any work starts."""
    total = _ASSUMED_MEMORY
    if hasattr(os, "sysconf"):
        total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    if n_bytes > total / 2:
        raise MemoryError(
            f"{what} needs {n_bytes / 1e9:,.1f} GB, more than half of this machine's "
            f"{total / 1e9:,.1f} GB. {instead}"
        )
