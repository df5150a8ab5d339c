# Wells into blocks, and out again as the walk removes them. state.pxi gives the layout.


def pack(
    const double[:, ::1] positions,
    const double[:, ::1] variances,
    const double[::1] masses,
    real[:, :, ::1] blocks,
    double[:, ::1] profiles,
):
    """Write one well to each slot, and leave the slots after the last one empty.

    A row of variances is one number, a diagonal, or a whole matrix. profiles takes each well's
    mean variance, and that times its mean inverse variance, which is 1 for a round well.
    """
    cdef Py_ssize_t n = positions.shape[0], d = positions.shape[1], slot, i, j
    cdef Py_ssize_t widths = width_row(d, &blocks[0, 0, 0]), shapes = blocks.shape[1] - widths - 2
    cdef bint whole = variances.shape[1] > d
    cdef double[::1] factors = np.empty(triangle(d) if whole else d), column = np.empty(d)
    cdef double width, mean, inverse_mean
    cdef real* lane
    with nogil:
        for slot in range(blocks.shape[0] * LANES):
            lane = &blocks[slot // LANES, 0, slot % LANES]
            for i in range(blocks.shape[1]):
                lane[i * LANES] = 0
            if slot >= n:
                vacate(lane, d, shapes)
                continue
            for i in range(d):
                lane[i * LANES] = <real>positions[slot, i]
                if real is float:
                    lane[(d + i) * LANES] = <real>(positions[slot, i] - lane[i * LANES])

            if whole:
                for i in range(d):
                    for j in range(i + 1):
                        factors[entry(i, j)] = variances[slot, i * d + j]
                factorise(&factors[0], d)
            mean = inverse_mean = width = 0
            for i in range(min(d, variances.shape[1])):
                mean += variances[slot, i * (d + 1) if whole else i]
                width += -log(factors[entry(i, i)]) if whole else log(variances[slot, i])
            mean /= min(d, variances.shape[1])
            width = exp(width / d) if variances.shape[1] > 1 else mean

            for i in range(d if shapes else 0):
                if whole:
                    for j in range(d):
                        column[j] = width * (i == j)
                    solve(&factors[0], &column[0], d)
                    for j in range(i):
                        lane[(widths + 2 + entry(i, j)) * LANES] = <real>column[j]
                else:
                    column[i] = width / variances[slot, i % variances.shape[1]]
                lane[(widths + 2 + (entry(i, i) if shapes > d else i)) * LANES] = <real>column[i]
                inverse_mean += column[i] / (width * d)
            # A well of no mass must not set the gain.
            lane[widths * LANES] = <real>width if masses[slot] else remote(lane) * remote(lane)
            lane[(widths + 1) * LANES] = <real>(masses[slot] * sqrt(width))
            profiles[0, slot] = mean
            profiles[1, slot] = mean * inverse_mean if shapes else 1


cdef inline void vacate(real* lane, Py_ssize_t d, Py_ssize_t shapes) noexcept nogil:
    """Leave a lane that pulls nothing and is never the closest."""
    cdef Py_ssize_t widths = width_row(d, lane), i
    lane[0] = remote(lane)
    lane[widths * LANES] = remote(lane) * remote(lane)
    lane[(widths + 1) * LANES] = 0
    for i in range(shapes):  # an eccentric B would overflow at that distance
        lane[(widths + 2 + i) * LANES] = 0


cdef inline bint leave_pile(State* s, Py_ssize_t slot, Py_ssize_t row) noexcept nogil:
    """Take a row from its pile, and say whether any copy is left."""
    # A trace of mass stays, since the slot's weight is scaled by the ratio of two shares.
    s.left[slot] = max(s.left[slot] - s.shares[row], 1e-15)
    s.shares[row] = -1
    row = s.rows[slot]
    while row >= 0 and s.shares[row] < 0:
        row = s.next_rows[row]
    s.rows[slot] = <int32_t>row
    return row >= 0


cdef inline void deactivate(
    State* s, real* blocks, dims* _dims, Py_ssize_t slot, Py_ssize_t row
) noexcept nogil:
    cdef Py_ssize_t d = n_dims(s, _dims), last = s.n_active - 1, i
    cdef real* lane = block_at(s, blocks, slot // LANES, _dims) + slot % LANES
    cdef real* last_lane
    cdef double weight, before
    s.n_active = last
    if real is float:
        weight = lane[(2 * d + 1) * LANES]
        if s.left:
            before = s.left[slot]
            if leave_pile(s, slot, row):
                lane[(2 * d + 1) * LANES] = <float>(weight * s.left[slot] / before)
                withdraw(s, lane, slot, _dims, weight - lane[(2 * d + 1) * LANES], False)
                return
        withdraw(s, lane, slot, _dims, weight, True)
    else:
        # Direct sums keep the active wells packed: the last one fills the hole.
        last_lane = block_at(s, blocks, last // LANES, _dims) + last % LANES
        for i in range(d + 2 + n_shape(s, _dims)):
            lane[i * LANES] = last_lane[i * LANES]
        s.rows[slot] = s.rows[last]
        s.slots[s.rows[slot]] = <int32_t>slot
        s.n_listed = (last + LANES - 1) // LANES
        lane = last_lane
    vacate(lane, d, n_shape(s, _dims))
