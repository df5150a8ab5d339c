"""The sliders for the cut, the bandwidth and the step."""

from __future__ import annotations

import math

import ipywidgets

from .. import markup
from ..analysis import Scene
from ..binding import bind, on_input, show
from ..state import State

_USUAL_CLUSTERS = 30
_USUAL_DEPTH = 12
_PLAY_FRAMES = 150


class Sliders:
    def __init__(self, state: State) -> None:
        n_rows = state.source.n_rows
        self._frames = min(n_rows, _PLAY_FRAMES)
        self._steps_a_frame = n_rows / self._frames
        self._most_clusters = _USUAL_CLUSTERS
        self._clusters = ipywidgets.IntSlider(1, min=1, description="Clusters")
        self._depth = ipywidgets.IntSlider(1, min=1, description="Depth")
        self._bandwidth = ipywidgets.FloatLogSlider(
            1, min=-1, max=1, step=0.05, description="Bandwidth", continuous_update=False
        )
        self._step = ipywidgets.IntSlider(max=n_rows, description="Step", readout_format=",d")
        self._play = ipywidgets.Play(
            max=self._frames, interval=500 if n_rows <= 30 else 200, show_repeat=False
        )
        sliders = {
            "n_clusters": self._clusters,
            "depth": self._depth,
            "bandwidth": self._bandwidth,
            "step": self._step,
        }
        for trait, slider in sliders.items():
            bind(slider, state, trait).add_class(f"prox-{trait}")
        on_input(
            self._play, lambda frame: state.set_trait("step", round(frame * self._steps_a_frame))
        )
        self.box = markup.row(*sliders.values(), self._play, css="prox-sliders")

    def draw(self, scene: Scene) -> None:
        tree, count, depth = scene.cut.tree, scene.cut.n_clusters, scene.settings.depth
        if count > self._most_clusters:
            self._most_clusters = 2 * count  # never shrunk, or the track would shift in a drag
        most = min(tree.n_leaves, self._most_clusters)
        # A slider needs two ends even when the tree is a single leaf.
        show(self._clusters, max=max(most, 2), value=count, disabled=most == 1)
        deepest = max(min(tree.max_depth, _USUAL_DEPTH), depth or 1, 2)
        show(self._depth, max=deepest, value=depth or 1)
        markup.flag(self._clusters, "prox-idle", depth is not None)
        markup.flag(self._depth, "prox-idle", depth is None)
        exponent = math.log10(scene.settings.bandwidth)
        show(
            self._bandwidth,
            min=min(-1, math.floor(exponent)),
            max=max(1, math.ceil(exponent)),
            value=scene.settings.bandwidth,
        )
        show(self._step, max=scene.field.n_points, value=scene.step)
        show(self._play, value=round(scene.settings.step / self._steps_a_frame))
