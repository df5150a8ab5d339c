"""Skipping work whose inputs have not changed."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def _same(old: object, new: object) -> bool:
    # Arrays and results are immutable here, so identity settles them without reading them.
    return old is new or (
        isinstance(new, int | float | str | tuple) and type(old) is type(new) and old == new
    )


def remember(method: Method) -> Method:
    """Run a method only if its arguments differ from those of its last finished call."""
    slot = f"_last_call_of_{method.__name__}"

    @functools.wraps(method)
    def remembering(self: object, *arguments: object) -> object:
        last = vars(self).get(slot)
        if last is None or not all(map(_same, last[0], arguments)):
            vars(self)[slot] = None
            last = vars(self)[slot] = arguments, method(self, *arguments)
        return last[1]

    return cast(Method, remembering)
