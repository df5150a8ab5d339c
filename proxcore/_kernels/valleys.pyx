"""Merging pieces in the order of the evidence for a valley between them, weakest first."""

import numpy as np

from libc.math cimport INFINITY, log, pow, sqrt
from libc.stdint cimport int32_t

# Columns of a piece: sums over its points, but for the last, a minimum.
cdef enum:
    MASS, RADIUS, DEGREE, FILL, GIRTH, GIRTH_WEIGHT, PEAK

# Columns of a border: sums over its links, but for the last, a minimum.
cdef enum:
    WEIGHT, COUNT, PULL, BORDER_RADIUS, DELAY, SADDLE


cdef double evidence(
    const double* a, const double* b, const double* border, const double* terms
) noexcept nogil:
    """The weighted sum of the measures, in the order of `_consensus.valleys.Terms`."""
    cdef double mass = min(a[MASS], b[MASS]), flow = log(border[WEIGHT])
    # In m dimensions, the mean squared distance within a ball is m / (m + 2) of its radius².
    cdef double fill = min((a[FILL] / a[MASS] + b[FILL] / b[MASS]) / 2, 0.95)
    cdef double dims = max(2 * fill / (1 - fill), 1.0), contrast = sqrt(2 * dims)
    cdef double radius = max(a[RADIUS] / a[MASS], b[RADIUS] / b[MASS])
    cdef double degree = min(a[DEGREE] / a[MASS], b[DEGREE] / b[MASS])
    cdef double girth_a = a[GIRTH] / a[GIRTH_WEIGHT], girth_b = b[GIRTH] / b[GIRTH_WEIGHT]
    return (
        terms[0] * contrast * (border[SADDLE] - max(a[PEAK], b[PEAK]))
        + terms[1] * contrast * (border[BORDER_RADIUS] / border[WEIGHT] - radius)
        + terms[2] * (-log(border[PULL] / border[COUNT]) - 4)
        + terms[3] * (min(girth_a, girth_b) - flow)
        + terms[4] * (max(girth_a, girth_b) - flow)
        + terms[5] * (degree - flow)
        + terms[6] * border[DELAY] / border[WEIGHT]
        + terms[7] * min(log(mass), 6.0)
        + terms[8] / sqrt(mass)
        + terms[9] * log(dims / 2)
        + terms[10] * max(2 - dims, 0) * log(a[MASS] + b[MASS])
        + terms[11]
    )


cdef inline double priority(double evidence, double size, const double* ranking) noexcept nogil:
    """The evidence as `_consensus.valleys.Ranking` holds it back, for a size in clumps."""
    cdef double ceiling = ranking[0] + ranking[1] * max(log(size), 0)
    return min(evidence, ceiling) + log(1 + max(evidence - ceiling, 0)) / 2 + ranking[2] * log(size)


def merge_pieces(
    double[:, ::1] pieces,
    int32_t[:, ::1] ends,
    double[:, ::1] borders,
    const double[::1] terms,
    double clump,
    const double[::1] ranking,
):
    """Merge until no border is left, overwriting the inputs.

    Returns each merge's two pieces, its evidence, its priority, and the lighter one's mass.
    """
    cdef Py_ssize_t n = pieces.shape[0], live = ends.shape[0], count = 0, at, best, column, kept
    pair_array = np.empty((n, 2), np.int32)
    found_array, rank_array, lighter_array = np.empty((3, n))
    cdef int32_t[:, ::1] pairs = pair_array
    cdef double[::1] found = found_array, ranked = rank_array, lighter = lighter_array
    cdef double[::1] strengths = np.empty(live), priorities = np.full(live, INFINITY)
    cdef Py_ssize_t[::1] slots = np.empty(n, np.intp)
    cdef int32_t a, b, other
    cdef double weight
    with nogil:
        while live:
            best = 0
            for at in range(live):
                if priorities[at] == INFINITY:
                    a, b = ends[at, 0], ends[at, 1]
                    strengths[at] = evidence(
                        &pieces[a, 0], &pieces[b, 0], &borders[at, 0], &terms[0]
                    )
                    priorities[at] = priority(
                        strengths[at], min(pieces[a, MASS], pieces[b, MASS]) / clump, &ranking[0]
                    )
                if priorities[at] < priorities[best]:
                    best = at
            a, b = ends[best, 0], ends[best, 1]
            pairs[count, 0], pairs[count, 1] = a, b
            found[count], ranked[count] = strengths[best], priorities[best]
            lighter[count] = min(pieces[a, MASS], pieces[b, MASS])
            weight = pow(lighter[count], 1.5)
            count += 1

            for column in range(<Py_ssize_t>PEAK):
                pieces[a, column] += pieces[b, column]
            pieces[a, PEAK] = min(pieces[a, PEAK], pieces[b, PEAK])
            pieces[a, GIRTH] += weight * log(borders[best, WEIGHT])
            pieces[a, GIRTH_WEIGHT] += weight

            slots[:] = -1
            kept = 0
            for at in range(live):
                if at == best:
                    continue
                other = -1
                if ends[at, 0] == a or ends[at, 0] == b:
                    other = ends[at, 1]
                elif ends[at, 1] == a or ends[at, 1] == b:
                    other = ends[at, 0]
                if other >= 0:
                    if slots[other] >= 0:
                        add_border(&borders[slots[other], 0], &borders[at, 0])
                        continue
                    slots[other] = kept
                    ends[at, 0], ends[at, 1], priorities[at] = a, other, INFINITY
                ends[kept, 0], ends[kept, 1] = ends[at, 0], ends[at, 1]
                strengths[kept], priorities[kept] = strengths[at], priorities[at]
                for column in range(<Py_ssize_t>SADDLE + 1):
                    borders[kept, column] = borders[at, column]
                kept += 1
            live = kept
    return pair_array[:count], found_array[:count], rank_array[:count], lighter_array[:count]


cdef inline void add_border(double* total, const double* border) noexcept nogil:
    cdef int column
    for column in range(<int>SADDLE):
        total[column] += border[column]
    total[SADDLE] = min(total[SADDLE], border[SADDLE])
