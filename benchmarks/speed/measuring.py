"""Timing, and printing what was found."""

import time
import tracemalloc


def seconds(call, budget=2.0, most=7):
    """The quickest of 2 to `most` runs, stopping once they have used the budget.

    A first run also pays for the operating system to map fresh memory.
    """
    times = []
    while len(times) < 2 or (len(times) < most and sum(times) < budget):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)


def peak_megabytes(call):
    """The most memory that Python and NumPy held for one run."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def table(title, *headings):
    print(f"\n## {title}\n")
    row(*headings)
    print("|---" * len(headings) + "|")


def row(*cells):
    shown = (f"{float(f'{cell:.3g}'):g}" if isinstance(cell, float) else cell for cell in cells)
    print("| " + " | ".join(map(str, shown)) + " |", flush=True)


def at_least(value, target):
    return f"{value:.3g} ({'meets' if value >= target else 'MISSES'} ≥ {target:g})"


def at_most(value, target):
    return f"{value:.3g} ({'meets' if value <= target else 'MISSES'} ≤ {target:g})"
