# Direct sums over the listed blocks, and the search among them for the closest well.


cdef inline void sum_few(State* s, real* blocks, dims* _dims, bint only_depth) noexcept nogil:
    """The sums in up to three dimensions, where one pass keeps everything in registers."""
    cdef Py_ssize_t d = min(<Py_ssize_t>sizeof(dims), 3), widths = width_row(d, blocks)
    cdef Py_ssize_t index, lane, i, j
    cdef real gain = <real>s.gain, span, h
    cdef real r[3]
    cdef real pull[3]
    cdef real depth[LANES]
    cdef real gradient[3][LANES]
    cdef real curvature[6][LANES]
    cdef const real* block
    cdef const real* shape
    for lane in range(LANES):
        depth[lane] = 0
        for i in range(d):
            gradient[i][lane] = 0
        for i in range(triangle(d)):
            curvature[i][lane] = 0
    for index in range(s.n_listed):
        block = block_at(s, blocks, s.listed[index], _dims)
        shape = block + (widths + 2) * LANES
        for lane in range(LANES):
            for i in range(d):
                r[i] = offset(s, block, d, i, lane)
            span = block[widths * LANES + lane]
            for i in range(d):
                pull[i] = shape[entry(i, 0) * LANES + lane] * r[0]
                for j in range(1, d):
                    pull[i] += shape[entry(i, j) * LANES + lane] * r[j]
                span += pull[i] * r[i]
            h = block[(widths + 1) * LANES + lane] * falloff(gain / span, d)
            depth[lane] += h * span
            if only_depth:
                curvature[0][lane] += h  # tells whether the gain served
                continue
            for i in range(d):
                gradient[i][lane] += h * pull[i]
            for i in range(triangle(d)):
                curvature[i][lane] += h * shape[i * LANES + lane]
    s.depth = lane_sum(&depth[0])
    for i in range(d):
        s.axes[i].gradient = lane_sum(&gradient[i][0])
    for i in range(triangle(d)):
        s.curvature[i] = lane_sum(&curvature[i][0])


cdef inline void find_pull(
    const State* s, const real* block, Py_ssize_t axis, real* pull
) noexcept nogil:
    """One coordinate of B r in every lane."""
    cdef Py_ssize_t d = s.n_dims, lane, other
    cdef const real* shape = block + (width_row(d, block) + 2) * LANES
    if s.n_shape == 0:
        for lane in range(LANES):
            pull[lane] = offset(s, block, d, axis, lane)
    elif s.n_shape == d:
        for lane in range(LANES):
            pull[lane] = shape[axis * LANES + lane] * offset(s, block, d, axis, lane)
    else:
        lane_fill(pull, 0)
        for other in range(d):
            for lane in range(LANES):
                pull[lane] += (
                    shape[entry(axis, other) * LANES + lane] * offset(s, block, d, other, lane)
                )


cdef void find_spans(State* s, real* blocks) noexcept nogil:
    """Fill s.spans, and set the gain to the least of them."""
    cdef Py_ssize_t d = s.n_dims, index, lane, axis
    cdef real pull[LANES]
    cdef real span[LANES]
    cdef real least[LANES]
    cdef real r, ignored = remote(blocks) * remote(blocks)
    cdef const real* block
    cdef int skipped = 0, skip_here = s.skip_here, skip
    lane_fill(&least[0], ignored)
    for index in range(s.n_listed):
        block = block_at(s, blocks, s.listed[index], <Many*>NULL)
        lane_fill(&span[0], 0)
        if s.is_plain:
            for axis in range(d):
                for lane in range(LANES):
                    r = s.axes[axis].high - block[axis * LANES + lane]
                    span[lane] += r * r
        else:
            for axis in range(d):
                find_pull(s, block, axis, &pull[0])
                for lane in range(LANES):
                    span[lane] += pull[lane] * offset(s, block, d, axis, lane)
        for lane in range(LANES):
            skip = skip_here & (span[lane] == 0)
            skipped |= skip
            span[lane] += ignored if skip else block[width_row(d, blocks) * LANES + lane]
            least[lane] = min(least[lane], span[lane])
        for lane in range(LANES):
            (<real*>s.spans)[index * LANES + lane] = span[lane]
    s.skipped = skipped
    s.gain = lane_min(&least[0])


cdef void sum_many(State* s, real* blocks) noexcept nogil:
    """The sums in any dimension. The powers are so high that the gain must be found first."""
    cdef Py_ssize_t d = s.n_dims, widths = width_row(d, blocks), index, lane, i
    cdef Py_ssize_t n_curvature = max(s.n_shape, 1)
    cdef real* gradient = <real*>s.totals
    cdef real* curvature = gradient + d * LANES
    cdef real depth[LANES]
    cdef real pull[LANES]
    cdef real h[LANES]
    cdef real most[LANES]
    cdef real gain, strongest, negligible
    cdef const real* block
    cdef real* span
    cdef int matters, is_strongest
    find_spans(s, blocks)
    gain = <real>s.gain
    lane_fill(&depth[0], 0)
    lane_fill(&most[0], 0)
    for index in range(s.n_listed):
        block = block_at(s, blocks, s.listed[index], <Many*>NULL)
        span = <real*>s.spans + index * LANES
        for lane in range(LANES):
            h[lane] = gain / span[lane]
        lane_falloff(&h[0], d)
        for lane in range(LANES):
            h[lane] *= block[(widths + 1) * LANES + lane]
            depth[lane] += h[lane] * span[lane]
            most[lane] = max(most[lane], h[lane])
        for lane in range(LANES):
            span[lane] = h[lane]
    strongest = 0
    for lane in range(LANES):
        strongest = max(strongest, most[lane])
    negligible = strongest * <real>(1e-6 if real is float else 1e-30)
    s.captor = -1

    for i in range((d + n_curvature) * LANES):
        gradient[i] = 0
    for index in range(s.n_listed):
        matters = is_strongest = 0
        for lane in range(LANES):
            h[lane] = (<real*>s.spans)[index * LANES + lane]
            matters |= h[lane] > negligible
            is_strongest |= h[lane] == strongest
        if not matters:
            continue
        if is_strongest and s.nodes != NULL and s.n_shape == 0:
            for lane in range(LANES):
                if h[lane] == strongest:
                    s.captor = s.listed[index] * LANES + lane
                    s.captor_pull = strongest
        block = block_at(s, blocks, s.listed[index], <Many*>NULL)
        for i in range(d):
            find_pull(s, block, i, &pull[0])
            for lane in range(LANES):
                gradient[i * LANES + lane] += h[lane] * pull[lane]
        if s.n_shape == 0:
            for lane in range(LANES):
                curvature[lane] += h[lane]
        for i in range(s.n_shape):
            for lane in range(LANES):
                curvature[i * LANES + lane] += h[lane] * block[(widths + 2 + i) * LANES + lane]
    s.depth = lane_sum(&depth[0])
    for i in range(d):
        s.axes[i].gradient = lane_sum(gradient + i * LANES)
    for i in range(n_curvature):
        s.curvature[i] = lane_sum(curvature + i * LANES)


cdef inline void sum_listed(State* s, real* blocks, dims* _dims) noexcept nogil:
    cdef double limit = 1e12 if real is float else 1e60
    s.work += s.n_listed + 1
    if dims is Many:
        sum_many(s, blocks)
    else:
        # The last gain nearly always serves again.
        if real is double and s.only_depth:
            sum_few(s, blocks, _dims, True)
        else:
            sum_few(s, blocks, _dims, False)
        if not 1 / limit < s.curvature[0] < limit:
            find_spans(s, blocks)
            sum_few(s, blocks, _dims, False)
    s.sum_gain = s.gain


cdef inline void find_distances(
    const State* s, const real* block, Py_ssize_t d, real* squared
) noexcept nogil:
    cdef Py_ssize_t axis, lane
    cdef real r
    lane_fill(squared, 0)
    for axis in range(d):
        for lane in range(LANES):
            r = offset(s, block, d, axis, lane)
            squared[lane] += r * r


cdef struct Closest:
    Py_ssize_t slot     # -1 when no listed well is active
    double distance
    double runner_up    # the next distance


cdef inline Closest find_closest(const State* s, real* blocks, dims* _dims) noexcept nogil:
    """The listed well that is closest to the test mass; on a tie, the lowest row."""
    cdef Py_ssize_t d = n_dims(s, _dims), index, lane, slot
    cdef real squared[LANES]
    cdef real best[LANES]
    cdef real second[LANES]
    cdef int32_t where[LANES]
    cdef int32_t winners[LANES]
    cdef int32_t first_slot, found = -1
    cdef real beyond = remote(blocks) * remote(blocks) / 4, least, runner_up, tied
    for lane in range(LANES):
        best[lane] = second[lane] = beyond
        where[lane] = -1
    for index in range(s.n_listed):
        find_distances(s, block_at(s, blocks, s.listed[index], _dims), d, &squared[0])
        first_slot = s.listed[index] * LANES
        for lane in range(LANES):
            second[lane] = min(second[lane], max(best[lane], squared[lane]))
            where[lane] = first_slot + <int32_t>lane if squared[lane] < best[lane] else where[lane]
            best[lane] = min(best[lane], squared[lane])
    least = lane_min(&best[0])
    for lane in range(LANES):
        winners[lane] = where[lane] | -<int32_t>(best[lane] != least)
    for lane in range(LANES):
        found = max(found, winners[lane])
    for lane in range(LANES):
        second[lane] = second[lane] if where[lane] == found else best[lane]
    runner_up = lane_min(&second[0])

    # A minimum midway between two wells is only ever reached to rounding.
    tied = least * <real>(1 + 1e-9)
    if found >= 0 and runner_up <= tied:
        for index in range(s.n_listed):
            find_distances(s, block_at(s, blocks, s.listed[index], _dims), d, &squared[0])
            for lane in range(LANES):
                slot = s.listed[index] * LANES + lane
                if squared[lane] <= tied and s.rows[slot] < s.rows[found]:
                    found = <int32_t>slot
    return Closest(found, root(least), root(runner_up))
