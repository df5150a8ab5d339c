"""The explorer's views as a static matplotlib figure."""

from __future__ import annotations

import io
import warnings

import numpy as np
from matplotlib.figure import Figure

from proxcore.export import figures

from . import text
from .analysis import Scene

_GRID = (140, 110)


def figure(scene: Scene) -> Figure:
    """Made without pyplot, so it is safe on any thread and is shown only once in a notebook."""
    cut, plane = scene.cut, scene.plane
    picture = Snapshot(figsize=(11, 4.8), layout="constrained")
    axes = picture.subplot_mosaic([["landscape", "tree"], ["landscape", "curve"]])
    colors = cut.color_numbers[cut.labels]
    removed = scene.curve.order[: scene.step]
    xs, ys = scene.view.centres(*_GRID)
    figures.plot_landscape(
        xs,
        ys,
        np.broadcast_to(plane.grid(plane.flatten(scene.field), xs, ys, removed), _GRID[::-1]),
        plane.points,
        colors=colors,
        removed=removed,
        names=cut.tree.names,
        axis_names=plane.labels,
        ax=axes["landscape"],
    )
    axes["landscape"].set_aspect("auto")  # the view already has the proportions of the panel
    reading = "consensus of curves" if scene.is_consensus else "one curve, by the paper’s rule"
    axes["landscape"].set_title(f"{text.count(cut.n_clusters, 'cluster')}: {reading}", fontsize=10)
    cut.tree.plot(**cut.arguments, grow="down", ax=axes["tree"])
    if scene.is_consensus:
        scene.curve.plot(labels=colors, ax=axes["curve"])
    else:
        scene.curve.plot(**cut.arguments, ax=axes["curve"])
    return picture


def png(scene: Scene) -> bytes:
    """The picture that a saved notebook keeps. Nobody asked for it, so it must not complain."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        return _encode(figure(scene))


class Snapshot(Figure):
    """A notebook shows a plain Figure as text until something has imported pyplot."""

    def _repr_png_(self) -> bytes:
        return _encode(self)


def _encode(picture: Figure) -> bytes:
    encoded = io.BytesIO()
    picture.savefig(encoded, format="png", dpi=90)
    return encoded.getvalue()
