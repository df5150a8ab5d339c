"""The cluster colours that LaTeX, matplotlib and the widget share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Okabe and Ito's colour-blind-safe six come first. Numbers past the end start again.
COLORS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933",
    "#6A4FC8", "#8C510A", "#44AA99", "#EE8866", "#117733", "#AA4499", "#9999DD", "#CC3311",
    "#225566", "#BBAA55", "#EE3377", "#77BB66",
)  # fmt: skip
# For whatever belongs to no one cluster, such as the branches above a cut.
NEUTRAL = "#666666"


def colors(numbers: ArrayLike) -> NDArray[np.str_]:
    """The "#RRGGBB" colour for each colour number; negative numbers give `NEUTRAL`."""
    numbers = np.asarray(numbers)
    return np.array([*COLORS, NEUTRAL])[np.where(numbers < 0, -1, numbers % len(COLORS))]
