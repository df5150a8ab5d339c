"""The text in a figure: names in lines of a bounded width, and sizes."""

import string
import unicodedata
from collections.abc import Iterable
from typing import Any

_HALF_EM = frozenset(string.ascii_lowercase + string.digits + '$*-/?\\^`{}~"')


def plain(name: Any) -> str:
    """A name as one line of composed text, with any run of white space as one space."""
    return " ".join(unicodedata.normalize("NFC", str(name)).split())


def count(n_points: int) -> str:
    """A size in words, such as "1,200 points"; singular for one."""
    return f"{n_points:,} point{'s' * (n_points != 1)}"


def width(text: str) -> float:
    """A generous estimate of the width of `text`, in ems."""
    return sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if character in " ,.:;!'|iljI()[]":
        return 0.4
    if character in "MWmw%@" or ord(character) > 0x52F:
        return 1.1
    return 0.55 if character in _HALF_EM else 0.8


def are_short(lines: Iterable[str]) -> bool:
    """Whether the lines can stand upright side by side, each in the room of one turned line."""
    return max(map(width, lines)) <= 1.2


def name_lines(name: Any, limit: float, max_lines: int = 4) -> list[str]:
    """One name in lines at most `limit` ems wide. An ellipsis ends one that needs more."""
    rest = plain(name)
    lines: list[str] = []
    while True:
        end, used = 0, 0.0
        while end < len(rest) and (used := used + _character_width(rest[end])) <= limit:
            end += 1
        if end == len(rest):
            return [*lines, rest]
        if len(lines) == max_lines - 1:
            return [*lines, rest[: end - 2] + "…"]
        space = rest.rfind(" ", end // 2, end + 1)
        end = space if space > 0 else end
        lines.append(rest[:end])
        rest = rest[end:].lstrip()


def list_lines(names: Iterable[Any], limit: float) -> list[str]:
    """Several names, parted by commas, with short ones sharing a line."""
    lines: list[str] = []
    for name in names:
        first, *more = name_lines(name, limit)
        # Lists stay narrower than long names, to leave the room to the branches.
        if lines and width(f"{lines[-1]}, {first}") <= 0.6 * limit:
            lines[-1] += f", {first}"
        else:
            lines.append(first)
        lines += more
    return lines
