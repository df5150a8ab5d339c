"""Links between neighbours, and how hard their wells pull along them."""

import numpy as np

from libc.math cimport sqrt
from libc.stdint cimport int32_t


cdef inline double stretched(
    const double* r, const double* precision, Py_ssize_t d, Py_ssize_t width
) noexcept nogil:
    """rᵀ A r, for a diagonal (width d) or whole (width d²) matrix A."""
    cdef Py_ssize_t a, b
    cdef double total = 0
    if width == d:
        for a in range(d):
            total += precision[a] * r[a] * r[a]
        return total
    for a in range(d):
        for b in range(d):
            total += precision[a * d + b] * r[a] * r[b]
    return max(total, 0)


def pulls(
    const double[:, ::1] points,
    const int32_t[:, ::1] neighbours,
    const double[:, ::1] squared,
    const double[:, ::1] precisions,
    Py_ssize_t start,
    Py_ssize_t stop,
):
    """The ends, squared lengths and pulls of the links from rows `start` to `stop`.

    A mutual pair is one link. The pull is ((1 + q_a)(1 + q_b))^-1.25, where q is the squared
    length in an end's own shape, scaled as if in two dimensions. A row of `precisions` is an
    inverse shape of 1, d or d² numbers.
    """
    cdef Py_ssize_t d = points.shape[1], k = neighbours.shape[1], width = precisions.shape[1]
    cdef Py_ssize_t i, j, slot, a, link, count = 0
    end_array = np.empty(((stop - start) * k, 2), np.int32)
    length_array, pull_array = np.empty((2, len(end_array)))
    cdef int32_t[:, ::1] ends = end_array
    cdef double[::1] lengths = length_array, strengths = pull_array, r = np.empty(d)
    cdef double here, there, product, scale = 2.0 / d
    cdef bint mutual
    with nogil:
        for i in range(start, stop):
            for slot in range(k):
                j = neighbours[i, slot]
                ends[count, 0], ends[count, 1] = <int32_t>i, <int32_t>j
                lengths[count] = squared[i, slot]
                # Neighbours are ranked by distance and then by row.
                mutual = (squared[i, slot] < squared[j, k - 1]) | (
                    (squared[i, slot] == squared[j, k - 1]) & (i <= neighbours[j, k - 1])
                )
                count += (i < j) | (not mutual)
        for link in range(count):
            i, j = ends[link, 0], ends[link, 1]
            if width == 1:
                here, there = lengths[link] * precisions[i, 0], lengths[link] * precisions[j, 0]
            elif width == 4 and d == 2:
                r[0], r[1] = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
                here = stretched(&r[0], &precisions[i, 0], 2, 4)
                there = stretched(&r[0], &precisions[j, 0], 2, 4)
            else:
                for a in range(d):
                    r[a] = points[i, a] - points[j, a]
                here = stretched(&r[0], &precisions[i, 0], d, width)
                there = stretched(&r[0], &precisions[j, 0], d, width)
            strengths[link] = min((1 + scale * here) * (1 + scale * there), 1e60)
        for link in range(count):
            product = strengths[link]
            strengths[link] = 1 / (product * sqrt(sqrt(product)))
    return end_array[:count], length_array[:count], pull_array[:count]


def degrees(const int32_t[:, ::1] ends, const double[::1] weights, Py_ssize_t n_nodes):
    """Each node's sum of link weights."""
    sum_array = np.zeros(n_nodes)
    cdef double[::1] sums = sum_array
    cdef Py_ssize_t link
    with nogil:
        for link in range(ends.shape[0]):
            sums[ends[link, 0]] += weights[link]
            sums[ends[link, 1]] += weights[link]
    return sum_array


def scaled(
    const int32_t[:, ::1] ends, const double[::1] weights, const double[::1] factors, bint least
):
    """The weights times both ends' factors, or only the `least` of the two."""
    result = np.empty(ends.shape[0])
    cdef double[::1] products = result
    cdef Py_ssize_t link
    cdef double a, b
    with nogil:
        for link in range(ends.shape[0]):
            a, b = factors[ends[link, 0]], factors[ends[link, 1]]
            products[link] = weights[link] * (min(a, b) if least else a * b)
    return result


def crossing(const int32_t[:, ::1] ends, const int32_t[::1] groups):
    """The links whose ends are in different groups."""
    found = np.empty(ends.shape[0] + 1, np.intp)
    cdef Py_ssize_t[::1] links = found
    cdef Py_ssize_t link, count = 0
    with nogil:
        for link in range(ends.shape[0]):
            links[count] = link
            count += groups[ends[link, 0]] != groups[ends[link, 1]]
    return found[:count]


def smoothed(const int32_t[:, ::1] neighbours, const double[::1] values):
    """The mean of each point's value and its neighbours'."""
    result = np.empty(neighbours.shape[0])
    cdef double[::1] means = result
    cdef Py_ssize_t i, slot
    cdef double total
    with nogil:
        for i in range(neighbours.shape[0]):
            total = values[i]
            for slot in range(neighbours.shape[1]):
                total += values[neighbours[i, slot]]
            means[i] = total / (neighbours.shape[1] + 1)
    return result
