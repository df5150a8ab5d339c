"""Whole fits and single curves, side by side with other clusterers."""

import copy
import subprocess
import sys
import warnings
from functools import cache
from pathlib import Path

import inputs
import numpy as np
from measuring import at_least, at_most, row, seconds, table

import proxcore

# The peak resident size of this process alone: getrusage would inherit the parent's.
PEAK = """
import inputs, pathlib, proxcore
proxcore.ProximityClustering().fit(inputs.blobs(1_000_000))
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


@cache
def contenders():
    """Each one's fit, already warm."""
    import fast_hdbscan
    import genieclust
    import hdbscan
    import joblib
    import lumbermark

    warnings.simplefilter("ignore")
    threads = joblib.cpu_count()
    models = {
        "Ours": proxcore.ProximityClustering(),
        "fast_hdbscan": fast_hdbscan.HDBSCAN(min_cluster_size=15),
        "hdbscan": hdbscan.HDBSCAN(min_cluster_size=15, core_dist_n_jobs=threads),
        "Genie": genieclust.Genie(n_clusters=inputs.N_BLOBS),
        "Lumbermark": lumbermark.Lumbermark(n_clusters=inputs.N_BLOBS),
    }
    # A fresh copy each time, since some keep their last tree.
    fits = {name: lambda X, m=model: copy.deepcopy(m).fit(X) for name, model in models.items()}
    for fit in fits.values():
        fit(inputs.blobs(5000, 2))
        fit(inputs.blobs(5000, 50))
    return fits


def race(X):
    return {name: seconds(lambda fit=fit: fit(X)) for name, fit in contenders().items()}


def one_curve():
    table("One curve of 100,000 points in 2-D", "Field", "Ours s", "Lumbermark s", "Ratio")
    X = inputs.blobs(100_000)
    field = proxcore.Field.from_data(X)
    peer = seconds(lambda: contenders()["Lumbermark"](X), budget=60)
    # A copy has not yet built its tree.
    for name, source in (("New", lambda: copy.copy(field)), ("Walked before", lambda: field)):
        ours = seconds(lambda source=source: source().curve(first=0))
        row(name, ours, peer, at_least(peer / ours, 2))


def whole_fits():
    ratios = ("fast_hdbscan / ours", "hdbscan / ours", "Lumbermark / ours")
    table("Default fits of 20 blobs, in seconds", "Rows × columns", *contenders(), *ratios)
    ours = {}
    sizes = [(10_000, 2), (100_000, 2), (1_000_000, 2), (100_000, 3), (20_000, 10), (20_000, 50)]
    for n, d in sizes:
        times = race(inputs.blobs(n, d))
        ours[n, d] = times["Ours"]
        fast, slow, best = (times[name.split()[0]] / times["Ours"] for name in ratios)
        if d == 2 and n >= 100_000:
            row(f"{n:,} × {d}", *times.values(), at_least(fast, 2), at_least(slow, 2), best)
        else:
            row(f"{n:,} × {d}", *times.values(), at_least(fast, 1), slow, best)
    print("\nTime for ten times the rows:", at_most(ours[1_000_000, 2] / ours[100_000, 2], 14))
    if sys.platform == "linux":
        peak = subprocess.check_output([sys.executable, "-c", PEAK], cwd=Path(__file__).parent)
        print("Peak GB of a process that fits a million rows:", at_most(int(peak) * 1024e-9, 1.5))


def kinds_of_data(folder):
    table("Default fits of about 100,000 × 2, in seconds", "Data", *contenders(), "Ours / blobs")
    sets = {kind.__name__: kind(100_000) for kind in inputs.KINDS}
    for name in ("sipu/birch1", "sipu/worms_2") if folder else ():
        sets[name] = np.random.default_rng(0).permutation(np.loadtxt(folder / f"{name}.data.gz"))
    usual = None
    for name, X in sets.items():
        times = race(X)
        usual = usual or times["Ours"]
        row(name, *times.values(), at_most(times["Ours"] / usual, 3))
