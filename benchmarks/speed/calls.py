"""Every public call of proxcore, at a small and a large size."""

import copy
import pickle
import subprocess
import sys

import inputs
import numpy as np
import pandas as pd
from measuring import at_most, peak_megabytes, row, seconds, table

import proxcore
from proxcore import experiment

SIZES = (1000, 100_000)
IMPORT = "import time; t = time.perf_counter(); import proxcore; print(time.perf_counter() - t)"


def public_calls(n):
    X = inputs.thin_curves(n) + inputs.uniform(n)
    frame = pd.DataFrame(X, columns=["x", "y"], index=[f"row {i}" for i in range(n)])
    field = proxcore.Field.from_data(X)
    places, half = field.random_starts(1000), np.arange(n) % 2 == 0
    xs, ys = np.linspace(*field.window(), 256).T
    curve = field.curve(first=0)
    tree = curve.dendrogram()
    ensemble = proxcore.Ensemble(field.curves(range(8)))
    model = proxcore.ProximityClustering(10).fit(X)

    def new_curve():
        return proxcore.ProximityCurve(curve.order, curve.log_gradient)

    def fit(data, **arguments):
        return proxcore.ProximityClustering().fit(data, **arguments)

    return {
        "Field(scales, angles)": lambda: proxcore.Field(X, scales=(1, 2), angles=X[:, 0]),
        "Field(shapes)": lambda: proxcore.Field(X, shapes=field.shapes),
        "Field.from_data": lambda: proxcore.Field.from_data(frame),
        "field.scales": lambda: field.scales,
        "field.scaled": lambda: field.scaled(2),
        "field.projected": lambda: field.projected([[1, 1], [0, 1]]),
        "field.potential, 1,000 places": lambda: field.potential(places),
        "field.gradient, 1,000 places": lambda: field.gradient(places),
        "field.log_density, 1,000 places, fast": lambda: field.log_density(places, method="fast"),
        "field.log_density_grid, 256², half": lambda: field.log_density_grid(xs, ys, active=half),
        "field.descend, 1,000 starts": lambda: field.descend(places),
        "field.descent_path": lambda: field.descent_path(places[0]),
        "field.curve": lambda: copy.copy(field).curve(),
        "field.curve, steepest": lambda: field.curve(first=0, descent="steepest"),
        "field.plot": field._repr_png_,
        "curve.dendrogram": lambda: new_curve().dendrogram(),
        "curve.plot": curve._repr_png_,
        "curve.to_pgfplots": curve.to_pgfplots,
        "tree.labels, first cut": lambda: new_curve().dendrogram().labels(depth=5),
        "tree.to_nested_list": lambda: tree.to_nested_list(max_depth=10),
        "tree.to_linkage": tree.to_linkage,
        "tree.to_newick": tree.to_newick,
        "tree.to_forest": tree.to_forest,
        "tree.plot": tree._repr_png_,
        "Ensemble.sample": lambda: proxcore.Ensemble.sample(field),
        "ensemble.orders, 8 curves": lambda: proxcore.Ensemble.sample(field, n_starts=8).orders,
        "ensemble.same_cluster": lambda: ensemble.same_cluster([1, 2], depth=3),
        "ensemble.comembership, 1,000 rows": lambda: ensemble.comembership(rows=range(1000)),
        "model.fit, DataFrame": lambda: fit(frame),
        "model.fit, weights": lambda: fit(X, sample_weight=1.0 + half),
        "model.fit, errors": lambda: fit(X, errors=0.02 * inputs.uniform(n) + 0.001),
        "model.predict, N new rows": lambda: model.predict(X + 0.01),
        "pickle of a model": lambda: pickle.loads(pickle.dumps(model)),
        "experiment.accuracy_by_depth": lambda: experiment.accuracy_by_depth(tree, model.labels_),
    }


def every_call():
    headings = [f"{unit} at {n:,}" for n in SIZES for unit in ("ms", "MB")]
    table("Public calls on 2-D points", "Call", *headings)
    by_size = [public_calls(n) for n in SIZES]
    for name in by_size[0]:
        cells = []
        for calls in by_size:
            cells += [1e3 * seconds(calls[name], budget=0.5, most=3), peak_megabytes(calls[name])]
        row(name, *cells)
    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(5)]
    print("\nSeconds to import proxcore:", at_most(min(imports), 0.3))
