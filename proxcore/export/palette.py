"""The cluster colours that LaTeX, matplotlib and the widget share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Okabe and Ito's colour-blind-safe six come first. Each later one is the mid-tone that is
# farthest from those before it, in normal vision and in the three dichromacies.
COLORS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#AABB66",
    "#994433", "#8888FF", "#AA8844", "#88BB99", "#884488", "#6644BB", "#885500",
    "#BB0055", "#CC6666", "#EE77CC", "#6688DD", "#CCAA44", "#CC4488",
)  # fmt: skip
# For whatever belongs to no one cluster, such as the branches above a cut.
NEUTRAL = "#666666"


def colors(numbers: ArrayLike) -> NDArray[np.str_]:
    """The "#RRGGBB" colour for each number. They wrap round, and negative ones give `NEUTRAL`."""
    numbers = np.asarray(numbers)
    return np.array([*COLORS, NEUTRAL])[np.where(numbers < 0, -1, numbers % len(COLORS))]
