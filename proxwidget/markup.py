"""The only place where text becomes HTML, since ipywidgets.HTML escapes nothing."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

import ipywidgets


class Line(ipywidgets.HTML):
    """One line of text with an optional bold lead. What does not fit shows on hover."""

    def __init__(self, *classes: str) -> None:
        super().__init__(_dom_classes=["prox-line", *classes])

    def say(self, text: str, lead: str = "") -> None:
        whole = escape(f"{lead} {text}".strip())
        self.value = f'<span title="{whole}"><b>{escape(lead)}</b> {escape(text)}</span>'


def legend(entries: Iterable[tuple[str, str]], lead: str, more: str = "") -> str:
    """Swatches with their text. A swatch is any CSS background."""
    chips = (
        f'<span><i style="background:{escape(swatch)}"></i>{escape(text)}</span>'
        for swatch, text in entries
    )
    return f"<b>{escape(lead)}</b>{''.join(chips)}<span>{escape(more)}</span>"


def card(title: str, facts: Iterable[tuple[str, str]]) -> str:
    rows = (f"<tr><th>{escape(name)}</th><td>{escape(value)}</td></tr>" for name, value in facts)
    return f'<div class="prox-card"><b>{escape(title)}</b><table>{"".join(rows)}</table></div>'


def download(name: str, address: str) -> str:
    return f'<a download="{escape(name)}" href="{escape(address)}">Download</a>'


def visible(widget: ipywidgets.DOMWidget, shown: bool) -> None:
    widget.layout.display = None if shown else "none"


def flag(widget: ipywidgets.DOMWidget, name: str, on: bool) -> None:
    """Add or remove a CSS class."""
    (widget.add_class if on else widget.remove_class)(name)


def row(*children: ipywidgets.DOMWidget, css: str = "") -> ipywidgets.HBox:
    return ipywidgets.HBox(children, _dom_classes=["prox-row", *css.split()])


def stack(*children: ipywidgets.DOMWidget, css: str = "") -> ipywidgets.VBox:
    return ipywidgets.VBox(children, _dom_classes=["prox-stack", *css.split()])
