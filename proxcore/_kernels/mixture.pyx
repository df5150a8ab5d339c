"""One Student-t well for each cluster, fitted by expectation-maximisation.

A point is weighed only against the wells in `rivals[its label]`: that label first, then those
of adjacent clusters, then -1 as padding.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, exp, fabs, lgamma, log, pi, sqrt
from libc.stdint cimport int32_t

include "inline.pxi"

cdef enum:
    # Degrees of freedom: tails heavy enough that stragglers do not tilt a well.
    FREEDOM = 8
    MOST_DIMS = 32
    MOST_RIVALS = 16


cdef double whitener(const double* matrix, double* inverse, Py_ssize_t d) noexcept nogil:
    """Write the transposed inverse of the Cholesky factor, and return its log determinant."""
    cdef double factor[MOST_DIMS * MOST_DIMS]
    cdef Py_ssize_t i, j, m
    cdef double total, log_det = 0
    for i in range(d):
        for j in range(i + 1):
            total = matrix[i * d + j]
            for m in range(j):
                total -= factor[i * d + m] * factor[j * d + m]
            if j < i:
                factor[i * d + j] = total / factor[j * d + j]
            else:
                factor[i * d + i] = sqrt(max(total, 1e-12 * matrix[i * d + i], 1e-200))
        for j in range(d):
            total = i == j
            for m in range(j, i):
                total -= factor[i * d + m] * inverse[j * d + m]
            inverse[j * d + i] = total / factor[i * d + i]
        log_det -= log(factor[i * d + i])
    return log_det


cdef inline double whitened_square(
    const double* point, const double* mean, const double* inverse, Py_ssize_t d
) noexcept nogil:
    # Whole rows, here and in Mixture.add: they vectorise, where the triangle's short ones do not.
    cdef double along[MOST_DIMS]
    cdef double total = 0, offset
    cdef Py_ssize_t i, j
    for i in range(d):
        along[i] = 0
    for j in range(d):
        offset = point[j] - mean[j]
        for i in range(d):
            along[i] += inverse[j * d + i] * offset
    for i in range(d):
        total += along[i] * along[i]
    return total


cdef inline double power(double base, int exponent) noexcept nogil:
    cdef double result = 1
    while exponent:
        if exponent & 1:
            result *= base
        base *= base
        exponent >>= 1
    return result


@cython.final
cdef class Mixture:
    """Wells fitted to points of at most 32 dimensions, starting from their labels.

    Each shape is shrunk towards the wells' pooled shape, by one point's worth for each dimension.
    """

    cdef readonly double[:, ::1] means
    cdef readonly double[:, :, ::1] shapes
    cdef readonly double log_likelihood, n_parameters
    cdef const double[:, ::1] points
    cdef const double[::1] point_masses
    cdef const int32_t[::1] labels
    cdef const int32_t[:, ::1] rivals
    cdef double[:, :, ::1] inverses, second
    cdef double[:, ::1] first, pooled, pooled_inverse
    cdef double[::1] heights, masses, pulled
    cdef double log_scale
    cdef Py_ssize_t k, d

    def __init__(
        self,
        const double[:, ::1] points,
        const double[::1] masses,
        const int32_t[::1] labels,
        const int32_t[:, ::1] rivals,
    ):
        cdef Py_ssize_t k = rivals.shape[0], d = points.shape[1], i, axis
        self.k, self.d, self.rivals = k, d, rivals
        self.points, self.point_masses, self.labels = points, masses, labels
        self.means, self.first = np.zeros((2, k, d))
        self.shapes, self.inverses, self.second = np.zeros((3, k, d, d))
        self.pooled, self.pooled_inverse = np.zeros((2, d, d))
        self.heights, self.masses, self.pulled = np.zeros((3, k))
        with nogil:
            # Moments are taken about a member, so that far clusters lose no digits.
            for i in range(points.shape[0]):
                for axis in range(d):
                    self.means[labels[i], axis] = points[i, axis]
            for i in range(points.shape[0]):
                self.add(&points[i, 0], labels[i], masses[i], 1, d)

    def step(self):
        """Refit the wells to their shares of the points, and share the points out again."""
        with nogil:
            self.maximise()
            # A constant lets the compiler unroll the commonest cases.
            if self.d == 2:
                self.expect(2)
            elif self.d == 3:
                self.expect(3)
            elif self.d == MOST_DIMS:
                self.expect(MOST_DIMS)
            else:
                self.expect(self.d)

    cdef inline void add(
        self, const double* point, Py_ssize_t well, double mass, double pull, Py_ssize_t d
    ) noexcept nogil:
        cdef double offset[MOST_DIMS]
        cdef double* second = &self.second[well, 0, 0]
        cdef Py_ssize_t i, j
        cdef double weighted
        self.masses[well] += mass
        self.pulled[well] += mass * pull
        for i in range(d):
            offset[i] = point[i] - self.means[well, i]
        for i in range(d):
            weighted = mass * pull * offset[i]
            self.first[well, i] += weighted
            for j in range(d):
                second[i * d + j] += weighted * offset[j]

    cdef void maximise(self) noexcept nogil:
        cdef Py_ssize_t d = self.d, well, i, j, m
        cdef double total = 0, size, along, trace = 0, pulled
        self.pooled[:, :] = 0
        for well in range(self.k):
            self.pulled[well] += 1e-40
            total += self.pulled[well]
            for i in range(d):
                self.means[well, i] += self.first[well, i] / self.pulled[well]
                for j in range(i + 1):
                    self.second[well, i, j] -= (
                        self.first[well, i] * self.first[well, j] / self.pulled[well]
                    )
                    self.second[well, j, i] = self.second[well, i, j]
                    self.pooled[i, j] += self.second[well, i, j]
        for i in range(d):
            trace += fabs(self.pooled[i, i])
        for i in range(d):
            self.pooled[i, i] = fabs(self.pooled[i, i]) * (1 + 1e-6) + 1e-13 * trace + 1e-100
            for j in range(i + 1):
                self.pooled[i, j] /= total
                self.pooled[j, i] = self.pooled[i, j]
        whitener(&self.pooled[0, 0], &self.pooled_inverse[0, 0], d)
        self.n_parameters = 0
        self.log_scale = -INFINITY
        for well in range(self.k):
            # The pooled shape is resized to this well: only its form is borrowed.
            pulled, size = self.pulled[well], 0
            for m in range(d):
                for i in range(m + 1):
                    along = 0
                    for j in range(m + 1):
                        along += self.second[well, i, j] * self.pooled_inverse[j, m]
                    size += self.pooled_inverse[i, m] * along
            size = (fabs(size) / d + 1) / (pulled + 1)
            for i in range(d):
                for j in range(d):
                    self.shapes[well, i, j] = (
                        self.second[well, i, j] + d * size * self.pooled[i, j]
                    ) / (pulled + d)
            self.heights[well] = log(self.masses[well] + 1e-40) + whitener(
                &self.shapes[well, 0, 0], &self.inverses[well, 0, 0], d
            )
            self.log_scale = max(self.log_scale, self.heights[well])
            self.n_parameters += d + 2 + (d * (d + 1) / 2.0 - 1) * pulled / (pulled + d)
        for well in range(self.k):
            self.heights[well] = exp(self.heights[well] - self.log_scale)
        self.log_scale += (
            lgamma((FREEDOM + d) / 2.0) - lgamma(FREEDOM / 2.0) - d / 2.0 * log(FREEDOM * pi)
        )
        self.masses[:] = 0
        self.pulled[:] = 0
        self.first[:, :] = 0
        self.second[:, :, :] = 0

    cdef inline double density(
        self, double square, Py_ssize_t well, double* pull, Py_ssize_t d
    ) noexcept nogil:
        """A well's density at this whitened distance², and how much the point pulls on it."""
        cdef double closeness = FREEDOM / (FREEDOM + square)
        pull[0] = closeness * (1 + d / <double>FREEDOM)
        return (
            self.heights[well]
            * power(closeness, <int>(FREEDOM + d) // 2)
            * (sqrt(closeness) if d & 1 else 1)
        )

    cdef inline void expect(self, Py_ssize_t d) noexcept nogil:
        cdef const double* points = &self.points[0, 0]
        cdef const double* masses = &self.point_masses[0]
        cdef const int32_t* labels = &self.labels[0]
        cdef double densities[MOST_RIVALS]
        cdef double pulls[MOST_RIVALS]
        cdef Py_ssize_t i, at, count, well
        cdef double total, square, log_likelihood = 0
        for i in range(self.points.shape[0]):
            total, count = 1e-300, 0
            while count < self.rivals.shape[1] and self.rivals[labels[i], count] >= 0:
                well = self.rivals[labels[i], count]
                square = whitened_square(
                    points + i * d, &self.means[well, 0], &self.inverses[well, 0, 0], d
                )
                densities[count] = self.density(square, well, &pulls[count], d)
                total += densities[count]
                count += 1
            log_likelihood += masses[i] * (log(total) + self.log_scale)
            for at in range(count):
                if densities[at] > 1e-4 * total:
                    well = self.rivals[labels[i], at]
                    self.add(points + i * d, well, masses[i] * densities[at] / total, pulls[at], d)
        self.log_likelihood = log_likelihood

    def assign(
        self, const double[:, ::1] points, const int32_t[::1] labels, const double[:, :, ::1] errors
    ):
        """Each point's likeliest well, its log density of mass, and its own label's share of it.

        `errors`, unless None, are covariances that widen the wells for each point.
        """
        cdef Py_ssize_t n = points.shape[0], d = self.d, i, at, well, cell
        best_array = np.array(labels)
        total_array, own_array = np.empty((2, n))
        cdef int32_t[::1] best = best_array
        cdef double[::1] totals = total_array, own = own_array
        cdef double widened[MOST_DIMS * MOST_DIMS]
        cdef double inverse[MOST_DIMS * MOST_DIMS]
        cdef double value, top, pull, change, square
        cdef const double* whitening
        cdef bint uncertain = errors is not None
        with nogil:
            for i in range(n):
                totals[i], top = 0, 0
                for at in range(self.rivals.shape[1]):
                    well = self.rivals[labels[i], at]
                    if well < 0:
                        break
                    whitening, change = &self.inverses[well, 0, 0], 1
                    if uncertain:
                        for cell in range(d * d):
                            widened[cell] = (
                                (&self.shapes[well, 0, 0])[cell] + (&errors[i, 0, 0])[cell]
                            )
                        whitener(widened, inverse, d)
                        for cell in range(d):
                            change *= inverse[cell * (d + 1)] / whitening[cell * (d + 1)]
                        whitening = inverse
                    if d == 2:
                        square = whitened_square(&points[i, 0], &self.means[well, 0], whitening, 2)
                    else:
                        square = whitened_square(&points[i, 0], &self.means[well, 0], whitening, d)
                    value = change * self.density(square, well, &pull, d)
                    # Errors that differ by many orders of magnitude can overflow the whitening.
                    if not value < INFINITY:
                        value = 0
                    if at == 0:
                        value = own[i] = value + 1e-300
                    totals[i] += value
                    if value > top:
                        top, best[i] = value, <int32_t>well
        return best_array, np.log(total_array) + self.log_scale, own_array / total_array
