"""Proximity curves for potential-based clustering."""

from proxcore.curve import ProximityCurve
from proxcore.dendrogram import Dendrogram
from proxcore.export import palette
from proxcore.export.layout import Layout
from proxcore.export.spreadsheet import to_csv
from proxcore.export.thinning import thin

__all__ = [
    "Dendrogram",
    "Layout",
    "ProximityCurve",
    "palette",
    "thin",
    "to_csv",
]
