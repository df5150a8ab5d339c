"""The landscape's points: SVG marks while they are few, and beyond that a picture."""

from __future__ import annotations

import ipywidgets
import numpy as np
from numpy.typing import NDArray

import proxcore

from .. import markup, raster, text
from ..analysis import Cut, Scene
from ..binding import show
from ..memo import remember
from ..plane import PICTURE_SIZE, Plane
from ..raster import Box
from ..source import MAX_EDITABLE, Rows, Source
from . import coloring
from .chart import INK, PAPER, Chart, Picture, place
from .coloring import Coloring

_MAX_MARKS = MAX_EDITABLE  # only a mark can be dragged
_MAX_TARGETS = 1024
_MAX_NAMED = 30
_MAX_RINGS = 60
_FADED = 0.28
_CARD_COLUMNS = 12


class Cloud:
    """Over a picture, invisible marks stand for the points under them, to catch the mouse."""

    def __init__(self, chart: Chart, source: Source) -> None:
        self._source = source
        self._picture = Picture(chart)
        self.legend = ipywidgets.HTML(_dom_classes=["prox-legend"])
        self.target_rows = np.empty(0, dtype=np.intp)
        self._scene: Scene | None = None

    def add_marks(self, chart: Chart) -> None:
        """Make the marks that lie above the rest of the landscape."""
        self._rings = chart.dots(fill=False, stroke=INK, stroke_width=1.2)
        self._names = chart.words(align="start", x_offset=7, y_offset=-7)
        self._card = ipywidgets.HTML()
        self.targets = chart.dots(
            tooltip=self._card, tooltip_style={"opacity": 1}, stroke=PAPER, stroke_width=0.8
        )
        self.targets.on_hover(self._describe)

    def draw(self, scene: Scene) -> None:
        self._scene = scene
        plane, color = scene.plane, scene.settings.color
        colors = (
            self._by_cluster(scene.cut) if color is None else self._by_column(scene.rows, color)
        )
        self.legend.value = colors.legend
        faded = self._faded(scene.curve, scene.step, scene.selected)
        if len(plane.points) <= _MAX_MARKS:
            self._draw_marks(plane, colors, faded)
        else:
            self._draw_picture(plane, scene.view, colors, faded, scene.selected)
            # The other tools block hovering, and a thousand marks would make panning lag.
            self._place_targets(plane, scene.view if scene.settings.tool == "start" else None)
        self._draw_rings(plane, scene.selected)
        self._draw_names(plane, scene.rows)

    @remember
    def _by_cluster(self, cut: Cut) -> Coloring:
        return coloring.by_cluster(cut)

    @remember
    def _by_column(self, rows: Rows, column: object) -> Coloring:
        return coloring.by_column(self._source.frame[column].iloc[rows.kept])

    @remember
    def _faded(self, curve: proxcore.ProximityCurve, step: int, selected: NDArray) -> NDArray:
        """The points outside the selection, or without one, those already removed."""
        faded = np.full(len(curve.order), len(selected) > 0)
        if len(selected):
            faded[selected] = False
        else:
            faded[curve.order[:step]] = True
        return faded

    @remember
    def _draw_marks(self, plane: Plane, colors: Coloring, faded: NDArray) -> None:
        self.target_rows = np.arange(len(faded))
        self._picture.mark.visible = False
        place(
            self.targets,
            plane.points,
            colors=np.array(colors.colors)[colors.codes].tolist(),
            opacities=np.where(faded, _FADED, 1.0),
            default_size=_mark_size(len(faded)),
        )

    @remember
    def _draw_picture(
        self, plane: Plane, view: Box, colors: Coloring, faded: NDArray, selected: NDArray
    ) -> None:
        n_colors = len(colors.colors)
        codes = np.append(
            colors.codes + faded.view(np.uint8) * np.uint8(n_colors), np.uint8(2 * n_colors)
        )
        shades = [raster.rgba(colors.colors, alpha) for alpha in (1.0, _FADED)]
        png = raster.png(
            codes[self._raised(plane, view, selected)], np.vstack([*shades, np.zeros(4)])
        )
        self._picture.mark.visible = True
        self._picture.show(png, view)

    @remember
    def _place_targets(self, plane: Plane, view: Box | None) -> None:
        rows = np.empty(0, dtype=np.intp)
        if view is not None:
            rows = raster.delegates(plane.points, view, _MAX_TARGETS)[0]
        self.target_rows = rows
        place(self.targets, plane.points[rows], opacities=np.zeros(1), default_size=130)

    @remember
    def _cover(self, plane: Plane, view: Box) -> NDArray:
        return raster.cover(plane.points, view, PICTURE_SIZE, _radius(view.holds(plane.points)))

    @remember
    def _raised(self, plane: Plane, view: Box, selected: NDArray) -> NDArray:
        """The point at each pixel, with the selected ones on top of the crowd."""
        owners = self._cover(plane, view)
        if len(selected) == 0:
            return owners
        lit = raster.cover(plane.points[selected], view, PICTURE_SIZE, _radius(len(selected)))
        return np.where(lit < 0, owners, selected[lit])

    @remember
    def _draw_rings(self, plane: Plane, selected: NDArray) -> None:
        ringed = selected if len(selected) <= _MAX_RINGS else selected[:0]
        place(
            self._rings, plane.points[ringed], default_size=2 * _mark_size(len(plane.points)) + 20
        )

    @remember
    def _draw_names(self, plane: Plane, rows: Rows) -> None:
        names = self._source.names
        if names is None or len(rows.kept) > _MAX_NAMED:
            place(self._names, [], text=np.array([], dtype=str))
        else:
            words = np.array([text.cell(name, 12) for name in names[rows.kept]])
            place(self._names, plane.points, text=words)

    def _describe(self, _mark: object, event: dict) -> None:
        scene, source, index = self._scene, self._source, event["data"]["index"]
        # The browser may still show the marks of an earlier scene.
        if scene is None or index >= len(self.target_rows):
            return
        point = self.target_rows[index]
        row = int(scene.rows.kept[point])
        title = f"Row {row}" + ("" if source.names is None else f": {text.cell(source.names[row])}")
        step = int(np.argmax(scene.curve.order == point)) + 1
        facts = [("cluster", str(scene.cut.labels[point])), ("removed at step", f"{step:,}")]
        if source.field is not None and scene.settings.edits:
            cells = list(zip(scene.dimensions, scene.field.positions[point], strict=True))
        else:
            # Columns that describe a row come first, since the features may be hundreds.
            columns = sorted(source.frame.columns, key=set(source.features).__contains__)
            cells = [(each, source.frame[each].iloc[row]) for each in columns[:_CARD_COLUMNS]]
        facts += [(text.cell(text.column(name)), text.cell(value)) for name, value in cells]
        show(self._card, value=markup.card(title, facts))


def _mark_size(n_points: int) -> int:
    return int(np.interp(n_points, [20, 150, _MAX_MARKS], [80, 44, 28]))


def _radius(n_points: int) -> float:
    return float(np.interp(np.log10(n_points + 1), [2.5, 3.7, 5, 5.7], [5.2, 3.2, 1.5, 1]))
