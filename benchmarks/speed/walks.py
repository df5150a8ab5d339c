"""The exact kernels against NumPy, and the fast walk's accuracy against the exact one."""

import sys
from pathlib import Path

import inputs
import numpy as np
from measuring import at_least, row, seconds, table

import proxcore

sys.path.append(str(Path(__file__).parents[2] / "tests" / "core"))
from examples import audit
from reference import Reference


def exact():
    table("Exact sums, 2,000 points in 2-D", "Job", "NumPy s", "Ours s", "Ratio")
    field = proxcore.Field.from_data(inputs.blobs(2000))
    # The loosest stop at which the plain walk is known to give the converged curve.
    plain = seconds(lambda: Reference(field).walk(0, tolerance=1e-5))
    ours = seconds(lambda: field.curve(first=0, method="exact"))
    row("One curve", plain, ours, at_least(plain / ours, 30))

    xs, ys = np.linspace(*field.window(), 256).T
    places = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
    plain = seconds(lambda: Reference(field).potential(places))
    for job, options in {
        "256² grid": {},
        "256² grid, exact, one thread": {"method": "exact", "n_jobs": 1},
        "256² grid, fast": {"method": "fast"},
    }.items():
        ours = seconds(lambda options=options: field.log_density_grid(xs, ys, **options))
        row(job, plain, ours, plain / ours if options else at_least(plain / ours, 15))


def audits():
    headings = ("Data", "d", "Bandwidth", "λ within 0.02", "Same next point")
    table("2,000 steps of a fast curve of 10,000 points, redone exactly", *headings)
    cases = [(inputs.blobs, d) for d in (2, 3, 10)]
    cases += [(kind, 2) for kind in (inputs.uniform, inputs.thin_curves, inputs.heavy_tails)]
    for kind, d in cases:
        for bandwidth in (0.5, 1, 5):
            field = proxcore.Field.from_data(kind(10_000, d), bandwidth=bandwidth)
            close, same = audit(field, field.curve(first=0, method="fast"), 2000)
            row(kind.__name__, d, bandwidth, at_least(close, 0.95), at_least(same, 0.98))
