"""Seeded fields for the tests."""

import numpy as np

import proxcore

FORMS = ("round", "diagonal", "whole")


def random_field(d, form="whole", n=50, seed=0):
    rng = np.random.default_rng([d, seed])
    turns = 0.4 * rng.normal(size=(n, d, d))
    shape = {
        "round": {"scales": rng.uniform(0.3, 1, (n, 1))},
        "diagonal": {"scales": rng.uniform(0.3, 1, (n, d))},
        "whole": {"shapes": turns @ turns.transpose(0, 2, 1) + 0.1 * np.eye(d)},
    }[form]
    return proxcore.Field(2 * rng.normal(size=(n, d)), masses=rng.uniform(0.5, 2, n), **shape)


def blobs(n, d, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(-10, 10, (8, d))[rng.integers(8, size=n)] + rng.normal(size=(n, d))


def audit(field, curve, n_steps=400):
    """Redo random steps exactly: the shares with λ within 0.02, and with the same next point."""
    step_of = np.argsort(curve.order)
    close, same = [], []
    for step in np.random.default_rng(0).integers(field.n_points - 1, size=n_steps):
        here, active = field.positions[curve.order[step]], step_of > step
        exact = np.log(np.linalg.norm(field.gradient(here, active=active, method="exact")))
        close.append(abs(exact - curve.log_gradient[step]) <= 0.02)
        following = field.first_points(here, active=active, method="exact")
        same.append(following == curve.order[step + 1])
    return np.mean(close), np.mean(same)
