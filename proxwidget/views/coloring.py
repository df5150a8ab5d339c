"""The colour of each point: its cluster's, or that of a column."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex
from numpy.typing import NDArray

from proxcore import palette

from .. import markup, text
from ..analysis import Cut

# Unlike the first cluster colours, so that a class is not mistaken for a cluster.
_CLASS_COLORS = ("#785EF0", "#DC267F", "#FFB000", "#17BECF", "#8C564B", "#7FA800", "#FE6100")
_SHADES = [to_hex(shade) for shade in colormaps["viridis"](np.linspace(0.12, 0.95, 32))]
_GREY = "#8a8a8a"
_LEGEND_WIDTH = 62  # characters


@dataclass(frozen=True, eq=False)
class Coloring:
    codes: NDArray  # for each point, an index into colors
    colors: list[str]
    legend: str


def by_cluster(cut: Cut) -> Coloring:
    colors = list(palette.COLORS)
    code_of_label = (cut.color_numbers % len(colors)).astype(np.uint8)
    entries = [(colors[code], str(label)) for label, code in enumerate(code_of_label[:20])]
    return Coloring(code_of_label[cut.labels], colors, _legend(entries, "Cluster", cut.n_clusters))


def by_column(values: pd.Series) -> Coloring:
    name = text.cell(text.column(values.name), 18)
    if is_categorical(values):
        codes, classes = categories(values)
        colors = [*_CLASS_COLORS, _GREY]
        entries = [
            (color, text.cell(each, 14))
            for color, each in zip(_CLASS_COLORS, classes, strict=False)
        ]
        codes = np.where((codes < 0) | (codes >= len(_CLASS_COLORS)), len(_CLASS_COLORS), codes)
        return Coloring(codes.astype(np.uint8), colors, _legend(entries, name, len(classes)))
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    known = np.isfinite(numbers)
    low, high = numbers[known].min(), numbers[known].max()
    codes = np.where(known, np.interp(numbers, [low, high], [0, len(_SHADES) - 1]), len(_SHADES))
    ramp = f"linear-gradient(90deg,{','.join(_SHADES[::4])});width:90px;border-radius:2px"
    legend = markup.legend([(ramp, f"{low:.4g} to {high:.4g}")], name)
    return Coloring(codes.astype(np.uint8), [*_SHADES, _GREY], legend)


def is_categorical(values: pd.Series) -> bool:
    return values.dtype.kind not in "iuf" or values.nunique() <= len(_CLASS_COLORS)


def categories(values: pd.Series) -> tuple[NDArray, pd.Index]:
    """A code for each value, -1 where it is missing, and the value of each code."""
    if values.dtype == object:
        values = values.map(str, na_action="ignore")
    return pd.factorize(values, sort=True)


def _legend(entries: list[tuple[str, str]], lead: str, total: int) -> str:
    widths = np.cumsum([len(label) + 4 for _, label in entries]) + len(lead)
    fitting = int(np.count_nonzero(widths <= _LEGEND_WIDTH))
    return markup.legend(
        entries[:fitting], lead, f"+{total - fitting:,}" if total > fitting else ""
    )
