"""Linked notebook views of proximity-curve clustering: `explore(data)`."""

from .explorer import Explorer, explore
from .extension import load_ipython_extension

__all__ = ["Explorer", "explore", "load_ipython_extension"]
