"""A bqplot figure with the explorer's look, and the few kinds of mark that the views use."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bqplot
import ipywidgets
import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ..binding import show
from ..raster import BLANK, Box

# The notebook's theme decides these colours, so the kernel need not know which theme is on.
INK = "var(--prox-ink)"
FAINT = "var(--prox-faint)"
PAPER = "var(--prox-paper)"
ACCENT = "var(--prox-accent)"


class Chart:
    """Marks are painted in the order in which they are made."""

    def __init__(self, name: str, *, left: int = 48, bottom: int = 30, flip: bool = False) -> None:
        self.x = bqplot.LinearScale(min=0, max=1, allow_padding=False)
        self.y = bqplot.LinearScale(min=0, max=1, allow_padding=False, reverse=flip)
        self.x_axis = bqplot.Axis(scale=self.x, grid_lines="none", label_offset=f"{bottom - 4}px")
        self.y_axis = bqplot.Axis(
            scale=self.y, grid_lines="none", label_offset=f"{left - 12}px", side="left"
        )
        self.figure = bqplot.Figure(
            axes=[self.x_axis, self.y_axis],
            fig_margin={"top": 6, "right": 10, "bottom": bottom, "left": left},
            padding_y=0,
            display_toolbar=False,
        )
        self.figure.add_class(f"prox-{name}")
        self._scales = {"x": self.x, "y": self.y}

    @property
    def box(self) -> Box:
        return Box(self.x.min, self.x.max, self.y.min, self.y.max)

    def show(self, box: Box) -> None:
        show(self.x, min=float(box.left), max=float(box.right))
        show(self.y, min=float(box.bottom), max=float(box.top))

    def add(self, kind: type, **traits: Any) -> Any:
        mark = kind(**{"scales": self._scales, **traits})
        self.figure.marks = [*self.figure.marks, mark]
        return mark

    def lines(self, color: str = INK, width: float = 1, **traits: Any) -> bqplot.Lines:
        return self.add(bqplot.Lines, colors=[color], stroke_width=width, **traits)

    def dots(self, color: str = INK, size: int = 30, **traits: Any) -> bqplot.Scatter:
        return self.add(bqplot.Scatter, colors=[color], default_size=size, **traits)

    def words(self, **traits: Any) -> bqplot.Label:
        style = {"colors": [INK], "default_size": 10, "font_weight": "normal", "align": "middle"}
        return self.add(bqplot.Label, **style | traits)

    def on_click(self, callback: Callable[[float, float], None]) -> None:
        """Report clicks in data coordinates, except on marks that are made after this call."""

        def clicked(_mark: object, event: dict) -> None:
            box, across, up = self.box, event["data"]["click_x"], event["data"]["click_y"]
            up = 1 - up if self.y.reverse else up
            callback(
                box.left + across * (box.right - box.left), box.bottom + up * (box.top - box.bottom)
            )

        # Of all the marks, only an image tells where it was clicked.
        unit = {"x": self.figure.scale_x, "y": self.figure.scale_y}
        pad = self.add(bqplot.Image, scales=unit, image=ipywidgets.Image(value=BLANK))
        pad.on_element_click(clicked)


class Picture:
    """An image in a chart. bqplot repaints only for another Image widget, so two take turns."""

    def __init__(self, chart: Chart, *, pixelated: bool = False) -> None:
        self._spare = ipywidgets.Image(value=BLANK)
        self.mark = chart.add(
            bqplot.Image, image=ipywidgets.Image(value=BLANK), pixelated=pixelated
        )

    def show(self, png: bytes, box: Box) -> None:
        shown, self._spare = self._spare, self.mark.image
        shown.value = png
        show(self.mark, image=shown, x=np.array(box[:2], float), y=np.array(box[2:], float))


def place(mark: bqplot.Mark, points: ArrayLike, **traits: Any) -> None:
    """Move a mark to points of shape (..., 2). Infinite values become gaps."""
    points = np.asarray(points, dtype=float)
    points = np.where(np.isfinite(points), points, np.nan) if points.size else np.empty((0, 2))
    show(mark, x=points[..., 0], y=points[..., 1], **traits)


def joined(paths: np.ndarray) -> np.ndarray:
    """Paths of shape (n, length, 2) as one line with gaps, which is one SVG element."""
    return np.pad(paths, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan).reshape(-1, 2)


def whole_ticks(low: float, high: float, most: int) -> np.ndarray:
    """Round whole numbers for an axis that counts."""
    ticks = MaxNLocator(most, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1).tick_values(
        low, high
    )
    return np.array([tick for tick in ticks if low <= tick <= high], dtype=float)
