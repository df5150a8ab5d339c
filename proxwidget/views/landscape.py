"""The landscape: the potential, the points on it, and the walk among them."""

from __future__ import annotations

import bqplot
import numpy as np
from bqplot import interacts
from numpy.typing import NDArray

import proxcore

from .. import markup, raster, text
from ..analysis import Scene
from ..binding import on_input
from ..memo import remember
from ..plane import PLOT_SIZE, Plane
from ..raster import Box
from ..state import State
from .chart import ACCENT, FAINT, INK, PAPER, Chart, Picture, joined, place
from .cloud import Cloud
from .terrain import Terrain

_TRAIL_STEPS = 500
_MAX_ELLIPSES = 200
_MAX_LASSO_TARGETS = 16_384


class Landscape:
    def __init__(self, state: State) -> None:
        self._state = state
        self._scene: Scene | None = None
        self.chart = chart = Chart("landscape", left=50, bottom=34)
        margin = chart.figure.fig_margin
        chart.figure.layout.width = f"{PLOT_SIZE[0] + margin['left'] + margin['right']}px"
        chart.figure.layout.height = f"{PLOT_SIZE[1] + margin['top'] + margin['bottom']}px"
        for axis in (chart.x_axis, chart.y_axis):
            axis.tick_format = ".5~g"
        self._terrain = Terrain(chart)
        self.basins = Picture(chart)
        self.window = chart.lines(FAINT, line_style="dashed")
        self.cloud = Cloud(chart, state.source)
        self._ellipses = chart.lines(FAINT, 0.9)
        self._trail = chart.lines(INK, 1.1, opacities=[0.75])
        self._descent = chart.lines(INK, 1.4, line_style="dotted")
        self._start = chart.dots(INK, 110, marker="cross", stroke=PAPER, stroke_width=1)
        self._walker = chart.dots(INK, 190, fill=False, stroke=INK, stroke_width=2)
        # bqplot's lasso tells which vertices it holds, never its outline. An unseen line can
        # have many more vertices than a scatter can have marks.
        self._net = chart.lines(visible=False)
        self._caught: tuple[NDArray, NDArray] = (np.empty(0, int), np.empty(0, int))
        chart.on_click(self._clicked)
        self.cloud.add_marks(chart)
        self._lasso = interacts.LassoSelector(marks=[self._net], color=ACCENT)
        self._zoom = interacts.PanZoom(scales={"x": [chart.x], "y": [chart.y]})
        self.caption = markup.Line("prox-caption")

        self.cloud.targets.on_element_click(self._point_clicked)
        self.cloud.targets.on_drag_end(self._point_dropped)
        self._net.observe(self._lassoed, "selected")
        self._seen: Box | None = None
        for scale in (chart.x, chart.y):
            on_input(scale, self._zoomed, ["min", "max"])

    def draw(self, scene: Scene) -> None:
        self._scene = scene
        settings, plane = scene.settings, scene.plane
        self._show(scene.view, settings.view)
        self.chart.x_axis.label, self.chart.y_axis.label = plane.labels
        probabilistic = settings.tab == "probabilities"
        self.basins.mark.visible = self.window.visible = probabilistic
        self.cloud.draw(scene)
        self._draw_start(scene.field, plane, scene.curve, settings.start)
        self._draw_walk(plane, scene.curve, scene.step)
        self._terrain.draw(scene)
        self._draw_ellipses(scene.field, plane, scene.view if settings.show_shapes else None)
        self._cast_net(plane, scene.view if settings.tool == "lasso" else None)
        self._arm(settings.tool)
        self.caption.say(self._explain(scene) + self._outside(plane))

    @remember
    def _show(self, view: Box, asked: Box | None) -> None:
        # A view that came from the mouse is already shown, and the mouse may have moved on.
        if asked == self._state.view and (asked is None or asked != self._seen):
            self._seen = None
            self.chart.show(view)

    @remember
    def _arm(self, tool: str) -> None:
        self.chart.figure.interaction = {"zoom": self._zoom, "lasso": self._lasso}.get(tool)
        self.cloud.targets.enable_move = tool == "move"

    @remember
    def _draw_start(
        self,
        field: proxcore.Field,
        plane: Plane,
        curve: proxcore.ProximityCurve,
        start: tuple | None,
    ) -> None:
        first = plane.points[curve.order[:1]]
        path = first
        if start is not None:
            path = plane.project(field.descent_path(start))
            if plane.n_dims == 1:
                path[:, 1] = first[0, 1]
        place(self._start, path[:1])
        place(self._descent, np.vstack([path[:_TRAIL_STEPS], first]))

    @remember
    def _draw_walk(self, plane: Plane, curve: proxcore.ProximityCurve, step: int) -> None:
        trail = plane.points[curve.order[max(0, step - _TRAIL_STEPS) : step]]
        place(self._trail, trail)
        place(self._walker, trail[-1:])

    @remember
    def _draw_ellipses(self, field: proxcore.Field, plane: Plane, view: Box | None) -> None:
        if view is None:
            place(self._ellipses, [])
            return
        rows = raster.delegates(plane.points, view, _MAX_ELLIPSES)[0]
        flat = self._terrain.flat_field(field, plane)
        if plane.n_dims == 1:
            outlines = flat.scales[rows, None] * np.array([[-1, 0], [1, 0]])
        else:
            turn = np.linspace(0, 2 * np.pi, 25)
            scales = flat.scales[rows]
            around = scales[:, :1] * np.cos(turn) + 1j * scales[:, 1:] * np.sin(turn)
            around *= np.exp(1j * flat.angles[rows, None])
            outlines = np.stack([around.real, around.imag], axis=-1)
        place(self._ellipses, joined(outlines + plane.points[rows, None]))

    @remember
    def _cast_net(self, plane: Plane, view: Box | None) -> None:
        if view is None:
            place(self._net, [])
            return
        knots, in_view, knot_of = raster.delegates(plane.points, view, _MAX_LASSO_TARGETS)
        self._caught = in_view, knot_of
        place(self._net, plane.points[knots])

    def _explain(self, scene: Scene) -> str:
        n_dims = scene.plane.n_dims
        if scene.settings.tab == "probabilities" and scene.needs_ensemble:
            starts = "a start at the nearest row" if n_dims > 2 else "a start there"
            window = " Dashes: the window." * (n_dims == 2)
            return f"Tint: the first point that {starts} reaches.{window}"
        if n_dims > 2:
            return f"Contours: the {n_dims}-D potential, summed over the directions not shown."
        return "Contours: the potential of the points not yet removed. The cross is the start."

    @remember
    def _outside(self, plane: Plane) -> str:
        n_far = len(plane.points) - plane.home.holds(plane.points)
        return f" Zoom out for {text.count(n_far, 'far point')}." if n_far else ""

    def _clicked(self, x: float, y: float) -> None:
        if self._scene is not None and self._state.tool == "start":
            self._state.start = self._scene.plane.starts(np.array([[x, y]]))[0]

    def _point_clicked(self, _mark: bqplot.Mark, event: dict) -> None:
        scene, index = self._scene, event["data"]["index"]
        if scene is None or index >= len(self.cloud.target_rows):
            return
        point = self.cloud.target_rows[index]
        if self._state.tool == "move":
            self._state.selection = [point]
        else:
            self._state.start = scene.field.positions[point]

    def _point_dropped(self, _mark: bqplot.Mark, event: dict) -> None:
        if self._scene is None:
            return
        plane, row = self._scene.plane, event["index"]
        dropped = np.array([event["point"]["x"], event["point"]["y"]])
        box = self.chart.box
        pixel = np.array([box.right - box.left, box.top - box.bottom]) / PLOT_SIZE
        with self._state.one_request():
            self._state.selection = [row]
            self._state.tab = "point"
            # A click is a drag of no length, and must not nudge the point by a rounding error.
            if np.abs((dropped - plane.points[row]) / pixel).max() >= 0.5:
                self._state.view = box
                self._state.edit(row, position=plane.starts(dropped[None])[0])

    def _lassoed(self, change: dict) -> None:
        if change["new"] is None or self._scene is None:
            return
        in_view, knot_of = self._caught
        self._state.selection = self._scene.rows.kept[in_view[np.isin(knot_of, change["new"])]]
        # A fresh view wipes the outline; the lasso's own reset() would report an empty catch.
        self.chart.figure.interaction = self._net.selected = None
        self.chart.figure.interaction = self._lasso

    def _zoomed(self, _edge: float) -> None:
        box = self.chart.box
        if box.left < box.right and box.bottom < box.top:
            self._seen = box
            self._state.view = box
