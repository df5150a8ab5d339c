"""Proximity curves for potential-based clustering."""

from proxcore import datasets, experiment, tables
from proxcore._parallel import monitor
from proxcore.curve import ProximityCurve
from proxcore.dendrogram import Dendrogram
from proxcore.ensemble import Ensemble
from proxcore.export import palette
from proxcore.export.layout import Layout
from proxcore.export.spreadsheet import to_csv
from proxcore.export.thinning import thin
from proxcore.field import Field

__all__ = [
    "Dendrogram",
    "Ensemble",
    "Field",
    "Layout",
    "ProximityCurve",
    "datasets",
    "experiment",
    "monitor",
    "palette",
    "tables",
    "thin",
    "to_csv",
]
