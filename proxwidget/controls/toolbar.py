"""What the mouse does in the landscape, and what is drawn there."""

from __future__ import annotations

import ipywidgets

from .. import markup
from ..binding import bind, button, show, switch
from ..state import Settings, State


class Toolbar:
    def __init__(self, state: State) -> None:
        tools = [
            ("Start", "start", "Click to set the start; hover over a point for its row"),
            ("Zoom", "zoom", "Scroll to zoom and drag to pan"),
            ("Lasso", "lasso", "Draw around points to select them"),
        ]
        if state.source.is_editable:
            tools.append(("Move", "move", "Drag a point, or click it to change its well"))
        self._tool = switch(state, "tool", tools, "prox-switch")
        self._shapes = ipywidgets.ToggleButton(
            description="Shapes", tooltip="Outline the points’ wells at one kernel width"
        )
        self._home = button("Fit", lambda: state.set_trait("view", None), "Undo zooming")
        self._clear = button("Clear", lambda: state.set_trait("selection", []), "Select nothing")
        bind(self._shapes, state, "show_shapes")
        self.box = markup.row(self._tool, self._shapes, self._home, self._clear, css="prox-bar")

    def draw(self, settings: Settings) -> None:
        show(self._tool, value=settings.tool)
        show(self._shapes, value=settings.show_shapes)
        self._home.disabled = settings.view is None
        self._clear.disabled = len(settings.selection) == 0
