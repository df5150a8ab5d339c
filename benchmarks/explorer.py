"""Time the explorer in the kernel, and weigh what it sends to the browser.

    python benchmarks/explorer.py [N ...]

Each figure is the median time from setting a trait until the last message is ready to send.
The exit status is 1 if a target is missed.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets
import numpy as np
from sklearn.datasets import make_blobs

import proxcore
import proxwidget

SLIDER_TARGETS = {1_000: 0.050, 100_000: 0.150}  # seconds, for the cut and the step
BANDWIDTH_TARGET = 1.5  # plain fits, after taking off a redraw
SENT_TARGET = 2_000_000  # bytes


class Meter:
    """Stands where the messages to the browser leave, and keeps the largest update."""

    def __init__(self) -> None:
        self.sent = self.largest = 0
        ipywidgets.Widget._send = self.count

    def count(self, message: dict, buffers: list | None = None) -> None:
        self.sent += len(json.dumps(message))
        self.sent += sum(memoryview(each).nbytes for each in buffers or ())

    def time(self, action: Callable[[], object]) -> float:
        self.sent, began = 0, time.perf_counter()
        action()
        self.largest = max(self.largest, self.sent)
        return time.perf_counter() - began

    def median(self, explorer: proxwidget.Explorer, requests: Iterable[dict[str, Any]]) -> float:
        def apply(request: dict[str, Any]) -> None:
            with explorer.one_request():
                for trait, value in request.items():
                    setattr(explorer, trait, value)
            explorer.wait()

        return statistics.median(self.time(lambda r=r: apply(r)) for r in requests)


def measure(n_points: int, meter: Meter) -> bool:
    """Print one size's figures, and say whether they meet the targets."""
    points = make_blobs(n_points, centers=20, center_box=(-40, 40), random_state=0)[0]
    repeats = 7 if n_points <= 100_000 else 1
    meter.largest, began = 0, time.perf_counter()
    explorer = proxwidget.explore(points)
    meter.time(explorer.wait)
    figures = {"open": time.perf_counter() - began}

    def sweep(trait: str, values: Iterable[Any]) -> float:
        return meter.median(explorer, ({trait: value} for value in values))

    counts, widths = range(3, 3 + repeats), np.linspace(20, 40, repeats)
    figures["clusters"] = sweep("n_clusters", counts)
    figures["depth"] = sweep("depth", counts)
    figures["step"] = sweep("step", np.linspace(0, n_points, repeats + 2, dtype=int)[1:-1])
    sweep("step", [0])
    figures["zoom"] = sweep("view", ((-w, w, -w, w) for w in widths))
    figures["select"] = sweep("selection", ([row] for row in counts))
    sweep("selection", [[]])
    # A new cut and a new step redraw the colours and the contours, as a bandwidth does.
    figures["redraw"] = meter.median(explorer, ({"n_clusters": k, "step": k} for k in counts))
    sweep("step", [0])
    fits, changes = [], []
    for bandwidth in np.linspace(1.1, 1.3, min(repeats, 5)):
        model = proxcore.ProximityClustering(explorer.n_clusters, bandwidth=bandwidth)
        fits.append(meter.time(lambda model=model: model.fit(points)))
        changes.append(sweep("bandwidth", [bandwidth]))
    figures["fit"], figures["bandwidth"] = statistics.median(fits), statistics.median(changes)
    explorer.close()

    ratio = (figures["bandwidth"] - figures["redraw"]) / figures["fit"]
    slowest = max(figures["clusters"], figures["depth"], figures["step"])
    targets = {
        "sliders": slowest < SLIDER_TARGETS.get(n_points, np.inf),
        "bandwidth": ratio <= BANDWIDTH_TARGET,
        "size": meter.largest <= SENT_TARGET,
    }
    print(f"{n_points:,} points")
    for name, seconds in figures.items():
        print(f"  {name:<10}{1000 * seconds:>9,.0f} ms")
    print(f"  a bandwidth is {ratio:.2f} fits and a redraw")
    print(f"  the largest update is {meter.largest / 1e6:.2f} MB")
    print("  missed:", ", ".join(name for name, met in targets.items() if not met) or "nothing")
    return all(targets.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 100_000, 1_000_000])
    sizes = parser.parse_args().sizes
    meter = Meter()
    warm = proxwidget.explore(make_blobs(600, random_state=0)[0])  # loads the libraries
    warm.wait()
    warm.close()
    results = [measure(n_points, meter) for n_points in sizes]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
