"""Clustering quality beside the peers: python -m benchmarks.quality [DATA_FOLDER]

DATA_FOLDER is a clone of github.com/gagolews/clustering-data-v1, or part of one. Without it,
only the generated families and scikit-learn's data are scored.
"""

import argparse
import os
import platform
import warnings
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits, load_iris

from . import extras
from .families import FAMILIES, generate
from .methods import OURS, OURS_AUTO, PEERS, SEEDS, Labelled, read_suite, score_ours, score_peers

PEER_GIVEN, PEER_AUTO = "Lumbermark", "HDBSCAN"


def scores(sets: Iterable[tuple[str, Labelled]], ablate: bool) -> pd.DataFrame:
    """One row a set and seed, one column a method."""
    rows = {}
    for name, data in sets:
        peers = score_peers(data)
        for seed in SEEDS:
            rows[name, seed] = score_ours(data, seed) | peers
        if ablate:
            # With no curves, nothing is left to chance.
            bare = {f"{key}, no curves": v for key, v in score_ours(data, 0, n_curves=0).items()}
            for seed in SEEDS:
                rows[name, seed] |= bare
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["set", "seed"])


def report(title: str, table: pd.DataFrame) -> dict[str, float]:
    by_set = table.groupby("set", sort=False).mean()
    print(f"\n## {title}\n\n{by_set.round(2).to_string()}\n\nMeans:")
    print(by_set.mean().round(3).to_string())
    by_seed = table.groupby("seed")[[OURS, OURS_AUTO]].mean()
    print(f"\nBy seed:\n{by_seed.round(3).to_string()}")
    return {**by_set.mean(), "worst seed": float((by_seed.min() - by_seed.mean()).min())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="the benchmark suite's data")
    parser.add_argument("--draws", type=int, default=6, help="sets of each generated family")
    parser.add_argument("--no-ablation", action="store_true", help="skip the fits with no curves")
    options = parser.parse_args()
    suite = read_suite(options.folder) if options.folder else {}
    if options.folder and not suite:
        parser.error(f"{options.folder} holds no NAME.data.gz files with labels")
    os.environ["PROXCORE_PROGRESS"] = "0"
    warnings.filterwarnings("ignore", module="lumbermark|genieclust|hdbscan|sklearn")
    packages = ("scikit-learn", "lumbermark", "genieclust", "hdbscan", "fast_hdbscan")
    print(platform.platform(), *(f"{name} {version(name)}" for name in packages), sep=", ")
    print(f"Adjusted Rand index. Not given k: {OURS_AUTO},", *(n for n in PEERS if not PEERS[n][1]))

    targets: list[tuple[str, float, float]] = []
    ablate = not options.no_ablation
    if suite:
        means = report(f"The suite's {len(suite)} sets", scores(suite.items(), ablate))
        targets += [
            ("suite, k given", means[OURS], 0.83),
            ("suite, k not given", means[OURS_AUTO], 0.73),
            ("suite, worst seed less the mean", means["worst seed"], -0.01),
        ]
        if ablate:
            targets += [
                (f"suite, {name} against no curves", means[name], means[f"{name}, no curves"])
                for name in (OURS, OURS_AUTO)
            ]
        targets.append(("noise AUC against hdbscan's", *extras.noise_detection(suite)))

    drawn = {}
    for family in FAMILIES:
        sets = [(str(draw), generate(family, draw)) for draw in range(options.draws)]
        table = scores(((draw, (points, [labels])) for draw, (points, labels) in sets), ablate)
        drawn[family] = table.groupby("seed").mean()
    means = report("Generated families", pd.concat(drawn, names=["set"]))
    targets += [
        (f"families, k given, against {PEER_GIVEN}", means[OURS], means[PEER_GIVEN]),
        (f"families, k not given, against {PEER_AUTO}", means[OURS_AUTO], means[PEER_AUTO]),
    ]

    for name, bunch in (("Iris", load_iris()), ("digits", load_digits())):
        data = (bunch.data, [bunch.target + 1])
        mean = float(np.mean([score_ours(data, seed)[OURS] for seed in SEEDS]))
        targets.append((f"{name}, k given", mean, 0.8))
    targets.append(("AUC of probabilities_ for mistakes", extras.mistake_detection(), 0.85))
    targets.append(("uneven errors, with them against without", *extras.gain_from_errors()))
    targets.append(("share of structureless sets left whole", extras.share_left_whole(), 0.9))

    print("\n## Targets\n")
    for name, value, bar in targets:
        print(f"{'met   ' if value >= bar else 'MISSED'} {value:6.3f} against {bar:6.3f}  {name}")


if __name__ == "__main__":
    main()
