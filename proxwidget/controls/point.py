"""The Point tab: sliders for the mass, scales and angle of the selected point."""

from __future__ import annotations

import functools
import math

import ipywidgets

from .. import markup, text
from ..binding import button, on_input, show
from ..state import Settings, State

_REACH = 1.5  # decades on either side of the point's first value


class PointForm:
    def __init__(self, state: State) -> None:
        self._state = state
        self._title = markup.Line("prox-wrap")
        self._sliders = {
            name: ipywidgets.FloatLogSlider(description=label, step=0.02)
            for name, label in (("mass", "Mass"), ("scale_1", "Scale c₁"), ("scale_2", "Scale c₂"))
        }
        self._sliders["angle"] = ipywidgets.FloatSlider(
            description="Angle α (°)", min=-90, max=90, step=1, readout_format=".0f"
        )
        for name, slider in self._sliders.items():
            slider.continuous_update = False
            on_input(slider, functools.partial(self._edit, name)).add_class(f"prox-{name}")
        self._undo = button(
            "Undo all changes", lambda: state.set_trait("edits", ()), "Restore the field"
        )
        self._well = markup.stack(*self._sliders.values())
        self.box = markup.stack(self._title, self._well, self._undo, css="prox-form")

    def draw(self, settings: Settings) -> None:
        self._undo.disabled = not settings.edits
        markup.visible(self._well, len(settings.selection) == 1)
        if len(settings.selection) != 1:
            self._title.say("Choose Move, then click a point to change its well or drag it.")
            return
        well = self._state.well(int(settings.selection[0]))
        names = self._state.source.names
        name = f"Row {well.row}" if names is None else f"Point {text.cell(names[well.row])}"
        self._title.say(f"at ({well.x:.4g}, {well.y:.4g})", name)
        for parameter, slider in self._sliders.items():
            value = getattr(well, parameter)
            if parameter == "angle":
                # An ellipse is the same after half a turn.
                show(slider, value=(math.degrees(value) + 90) % 180 - 90)
            else:
                centre = round(math.log10(value))
                # Widened first, since the slider checks each end against the other.
                show(
                    slider,
                    min=min(slider.min, centre - _REACH),
                    max=max(slider.max, centre + _REACH),
                )
                show(slider, min=centre - _REACH, max=centre + _REACH, value=value)

    def _edit(self, parameter: str, value: float) -> None:
        if len(self._state.selection) != 1:
            return
        well = self._state.well(int(self._state.selection[0]))
        well = well._replace(**{parameter: math.radians(value) if parameter == "angle" else value})  # type: ignore[arg-type]
        with self._state.one_request():
            self._state.show_shapes = True
            self._state.edit(
                well.row, mass=well.mass, scales=(well.scale_1, well.scale_2), angle=well.angle
            )
