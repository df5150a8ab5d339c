"""The files behind the two buttons."""

from __future__ import annotations

import base64
import itertools
from pathlib import Path

import numpy as np
import pandas as pd

import proxcore

from . import markup
from .analysis import Scene
from .source import Source

# A link carries the file inside it, and no update may be large.
_MAX_LINKED_BYTES = 1_000_000


def save(kind: str, source: Source, scene: Scene) -> tuple[str, str]:
    """Write the "labels" or the "tex" in the working folder; return a message and a link."""
    if kind == "tex":
        stem, suffix, content = "dendrogram", ".tex", _forest(scene).encode()
    else:
        # The mark tells spreadsheets that the text is UTF-8.
        stem, suffix, content = "labels", ".csv", _labels(source, scene).encode("utf-8-sig")
    path = _write_new(stem, suffix, content)
    link = ""
    if len(content) <= _MAX_LINKED_BYTES:
        address = f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}"
        link = markup.download(path.name, address)
    return f"Saved {path.name} in the notebook’s working folder.", link


def _forest(scene: Scene) -> str:
    try:
        return scene.cut.tree.to_forest(**scene.cut.arguments)
    except ValueError:
        # Names in a script that pdflatex cannot set; the file says that it needs lualatex.
        return scene.cut.tree.to_forest(**scene.cut.arguments, font="DejaVu Sans")


def _labels(source: Source, scene: Scene) -> str:
    table = pd.DataFrame({"row": np.arange(source.n_rows)})
    if source.names is not None:
        table["name"] = source.names.to_flat_index()
    table["cluster"] = scene.input_labels(source.n_rows)
    return proxcore.to_csv(table)


def _write_new(stem: str, suffix: str, content: bytes) -> Path:
    """Write to the first free name, so that no click can destroy a file."""
    for number in itertools.count(1):
        path = Path(f"{stem}{f'-{number}' * (number > 1)}{suffix}")
        try:
            with path.open("xb") as file:
                file.write(content)
        except FileExistsError:
            continue
        break
    return path
