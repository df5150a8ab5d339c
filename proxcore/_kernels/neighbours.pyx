"""Exact nearest neighbours, for 16 nearby queries at once, one in each lane."""

import numpy as np

from libc.math cimport INFINITY

include "lanes.pxi"


def bounding_boxes(const double[:, ::1] points):
    """Low and high corners of the cells of points in k-d order, as a heap with its root at 1."""
    cdef Py_ssize_t n = points.shape[0], d = points.shape[1], first_leaf = 1, i, axis, cell
    while first_leaf * LANES < n:
        first_leaf *= 2
    boxes = np.full((2 * first_leaf, 2, d), np.inf)
    boxes[:, 1] = -np.inf
    cdef double[:, :, ::1] box = boxes
    with nogil:
        for i in range(n):
            cell = first_leaf + i // LANES
            for axis in range(d):
                box[cell, 0, axis] = min(box[cell, 0, axis], points[i, axis])
                box[cell, 1, axis] = max(box[cell, 1, axis], points[i, axis])
        for cell in range(first_leaf - 1, 0, -1):
            for axis in range(d):
                box[cell, 0, axis] = min(box[2 * cell, 0, axis], box[2 * cell + 1, 0, axis])
                box[cell, 1, axis] = max(box[2 * cell, 1, axis], box[2 * cell + 1, 1, axis])
    return boxes


cdef struct Search:
    const double* points
    const int32_t* rows
    const double* boxes
    Py_ssize_t n_points
    Py_ssize_t n_dims
    Py_ssize_t first_leaf
    Py_ssize_t k
    double* queries     # d rows of lanes
    double* own_rows    # to leave out; rows are doubles here, to share the distances' lanes
    double* best        # for each of the k ranks, a row of squared distances and a row of rows
    double work


cdef inline double box_gap(Search* s, Py_ssize_t cell) noexcept nogil:
    """The least squared distance to a cell from a query that it could serve, else -1."""
    cdef Py_ssize_t d = s.n_dims, axis, lane
    cdef const double* box = s.boxes + cell * 2 * d
    cdef const double* worst = s.best + (s.k - 1) * 2 * LANES
    cdef double gaps[LANES]
    cdef double query, gap
    cdef Py_ssize_t wanted = 0
    lane_fill(&gaps[0], 0)
    for axis in range(d):
        for lane in range(LANES):
            query = s.queries[axis * LANES + lane]
            gap = max(max(box[axis] - query, query - box[d + axis]), 0.0)
            gaps[lane] += gap * gap
    for lane in range(LANES):
        wanted |= gaps[lane] <= worst[lane]
        gaps[lane] = gaps[lane] if gaps[lane] <= worst[lane] else INFINITY
    s.work += d
    return lane_min(&gaps[0]) if wanted and box[0] <= box[d] else -1


cdef inline void offer(Search* s, Py_ssize_t point) noexcept nogil:
    """Insert a point among the best of each query, by distance and then by row."""
    cdef Py_ssize_t d = s.n_dims, axis, lane, rank, wanted = 0
    cdef double* best = s.best + (s.k - 1) * 2 * LANES
    cdef double squared[LANES]
    cdef double rows[LANES]
    cdef double least[2 * LANES]
    cdef double r, swap, held, held_row, row = s.rows[point]
    cdef bint better
    lane_fill(&squared[0], 0)
    for axis in range(d):
        for lane in range(LANES):
            r = s.queries[axis * LANES + lane] - s.points[point * d + axis]
            squared[lane] += r * r
    for lane in range(LANES):
        wanted |= squared[lane] <= best[lane]
    if not wanted:
        return
    for lane in range(LANES):
        squared[lane] = INFINITY if s.own_rows[lane] == row else squared[lane]
        rows[lane] = s.n_points if s.own_rows[lane] == row else row
    for rank in range(s.k):
        best = s.best + rank * 2 * LANES
        for lane in range(LANES):
            held, held_row = best[lane], best[LANES + lane]
            better = (squared[lane] < held) | ((squared[lane] == held) & (rows[lane] < held_row))
            swap = held_row - rows[lane] if better else 0
            least[lane] = min(held, squared[lane])
            least[LANES + lane] = held_row - swap
            squared[lane] = max(held, squared[lane])
            rows[lane] += swap
        for lane in range(2 * LANES):
            best[lane] = least[lane]
    s.work += s.k


cdef void visit(Search* s, Py_ssize_t cell) noexcept nogil:
    cdef Py_ssize_t point, first = (cell - s.first_leaf) * LANES, near = 2 * cell
    cdef double near_gap, far_gap
    if cell >= s.first_leaf:
        for point in range(first, min(first + LANES, s.n_points)):
            offer(s, point)
        s.work += LANES * s.n_dims
        return
    near_gap, far_gap = box_gap(s, near), box_gap(s, near + 1)
    if near_gap < 0 or 0 <= far_gap < near_gap:
        near, near_gap, far_gap = near + 1, far_gap, near_gap
    if near_gap >= 0:
        visit(s, near)
    if far_gap >= 0 and box_gap(s, near ^ 1) >= 0:
        visit(s, near ^ 1)


def search(
    const double[:, ::1] points,
    const int32_t[::1] rows,
    const double[:, :, ::1] boxes,
    const double[:, ::1] queries,
    const int32_t[::1] query_rows,
    bint leave_own_out,
    double[:, ::1] squared_distances,
    int32_t[:, ::1] neighbours,
    Py_ssize_t done,
    Py_ssize_t total,
):
    """Answer queries from done towards total for a short while, and return the new done.

    Points and queries are in k-d order, and rows and query_rows say where they came from.
    """
    cdef Py_ssize_t d = points.shape[1], k = neighbours.shape[1], lane, axis, rank, query
    cdef double[::1] scratch = np.empty((d + 2 * k + 2) * LANES)
    cdef double* aligned = <double*>((<size_t>&scratch[0] + 63) & ~<size_t>63)
    cdef Search s = Search(
        &points[0, 0], &rows[0], &boxes[0, 0, 0], points.shape[0], d, boxes.shape[0] // 2, k,
        aligned, aligned + d * LANES, aligned + (d + 1) * LANES, 0,
    )
    with nogil:
        while done < total and s.work < 2e7:
            for lane in range(LANES):
                query = min(done + lane, total - 1)
                s.own_rows[lane] = query_rows[query] if leave_own_out else -1
                for axis in range(d):
                    s.queries[axis * LANES + lane] = queries[query, axis]
            for rank in range(k):
                lane_fill(s.best + 2 * rank * LANES, INFINITY)
                lane_fill(s.best + (2 * rank + 1) * LANES, s.n_points)
            visit(&s, 1)
            for lane in range(min(<Py_ssize_t>LANES, total - done)):
                query = query_rows[done + lane]
                for rank in range(k):
                    squared_distances[query, rank] = s.best[2 * rank * LANES + lane]
                    neighbours[query, rank] = <int32_t>s.best[(2 * rank + 1) * LANES + lane]
            done = min(done + LANES, total)
    return done
