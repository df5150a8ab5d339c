# The far field of the fast walk: a tree in which each node has 16 children, side by side in the
# lanes of one block, so that one vector operation decides which of them to open.
#
# The lanes of the first n_lowest node blocks describe the blocks of wells, in order; the last
# block is the root. A block has d rows each of box centres, what rounding took from them, half
# sides, and centroids less centres; then the weight F, the bulk (squared size of box and wells)
# and the mismatch (how far from round the wells are). Its links are its first child block, and
# the lane that describes it, or -1. A lane's tally is its count of active wells, their weight,
# and their d moments about the centre.

cdef extern from *:
    """
    #ifdef __AVX512F__
    #include <immintrin.h>
    static CYTHON_INLINE int append_marked(int32_t* list, int32_t first, const int32_t* marks) {
        __m512i all = _mm512_loadu_si512(marks);
        __mmask16 marked = _mm512_test_epi32_mask(all, all);
        __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        lanes = _mm512_add_epi32(lanes, _mm512_set1_epi32(first));
        _mm512_storeu_si512(list, _mm512_maskz_compress_epi32(marked, lanes));
        return __builtin_popcount(marked);
    }
    #else
    static CYTHON_INLINE int append_marked(int32_t* list, int32_t first, const int32_t* marks) {
        int lane, n = 0;
        for (lane = 0; lane < 16; lane++) { list[n] = first + lane; n += marks[lane]; }
        return n;
    }
    #endif
    """
    # Writes first + lane for each lane marked 1, and returns their number. It may touch 16 entries.
    int append_marked(int32_t* list, int32_t first, const int32_t* marks) nogil


cdef inline float* node_at(const State* s, Py_ssize_t index, Py_ssize_t d) noexcept nogil:
    return s.nodes + index * (4 * d + 3) * LANES


cdef inline void withdraw(
    State* s, const float* well, Py_ssize_t slot, dims* _dims, double weight, bint is_last
) noexcept nogil:
    """Take some of a slot's weight out of the summaries above it, or the last of it."""
    cdef Py_ssize_t d = n_dims(s, _dims), axis, child = slot // LANES
    cdef double inverse
    cdef double* tally
    cdef float* lane
    cdef float half
    while child >= 0:
        lane = node_at(s, child // LANES, d) + child % LANES
        tally = s.tallies + child * (d + 2)
        tally[0] -= is_last
        tally[1] = max(tally[1] - weight, 0.0) if tally[0] else 0
        inverse = 1 / tally[1] if tally[1] else 0
        lane[4 * d * LANES] = <float>tally[1]
        for axis in range(d):
            tally[2 + axis] -= weight * (position(well, d, axis) - position(lane, d, axis))
            # Once far heavier wells have gone, rounding could throw the centroid out of the box.
            half = lane[(2 * d + axis) * LANES]
            lane[(3 * d + axis) * LANES] = max(-half, min(half, <float>(tally[2 + axis] * inverse)))
        if not tally[0]:
            lane[0] = remote(lane)
            lane[(4 * d + 1) * LANES] = lane[(4 * d + 2) * LANES] = 0
        child = s.links[2 * (child // LANES) + 1]


cdef inline void open_near_nodes(State* s, dims* _dims, int level) noexcept nogil:
    """Pass the children of a tier's nodes that are bulky for their distance to the tier below."""
    cdef Tier* tier = &s.tiers[level]
    cdef int32_t* below = s.listed if level == LOWER else s.tiers[LOWER].nodes
    cdef Py_ssize_t d = n_dims(s, _dims), head = 0, n_below = 0, axis, lane
    cdef float opening = <float>tier.opening, gap
    cdef float gaps[LANES]
    cdef float least[LANES]
    cdef int32_t is_open[LANES]
    cdef int32_t first
    cdef const float* node
    lane_fill(&least[0], <float>1e37)
    while head < tier.n_nodes:
        node = node_at(s, tier.nodes[head], d)
        lane_fill(&gaps[0], 0)
        for axis in range(d):
            for lane in range(LANES):
                gap = fabsf(offset(s, node, d, axis, lane)) - node[(2 * d + axis) * LANES + lane]
                gaps[lane] += gap * gap if gap > 0 else 0
        for lane in range(LANES):
            is_open[lane] = node[(4 * d + 1) * LANES + lane] > opening * gaps[lane]
            gaps[lane] = <float>INFINITY if is_open[lane] else gaps[lane]
            least[lane] = min(least[lane], gaps[lane])
        for lane in range(LANES):
            s.gaps[head * LANES + lane] = gaps[lane]
        first = s.links[2 * tier.nodes[head]]
        if level == LOWER or first < s.n_lowest:
            n_below += append_marked(below + n_below, first, &is_open[0])
        else:
            tier.n_nodes += append_marked(tier.nodes + tier.n_nodes, first, &is_open[0])
        head += 1
    tier.clearance = lane_min(&least[0])
    if level == LOWER:
        s.n_listed = n_below
    else:
        s.tiers[LOWER].n_nodes = n_below


cdef inline float centroid_offset(
    const State* s, const float* node, Py_ssize_t d, Py_ssize_t axis, Py_ssize_t lane
) noexcept nogil:
    return offset(s, node, d, axis, lane) - node[(3 * d + axis) * LANES + lane]


cdef inline void sum_closed_nodes(State* s, dims* _dims, int level) noexcept nogil:
    """Sum each node that a tier left closed as one round well of no width."""
    cdef Tier* tier = &s.tiers[level]
    cdef Py_ssize_t d = n_dims(s, _dims), index, axis, lane
    # The second-order term of the force, for wells spread evenly through a box of unit bulk.
    cdef float spread = <float>((d + 2) * (d + 2)) / (48 * d), gain = <float>tier.clearance, r
    # Wells spread through a box pull a little harder than they would from their centroid.
    cdef float nearer = <float>0.2 / d
    cdef float squared[LANES]
    cdef float ratio[LANES]
    cdef float h[LANES]
    cdef float worst[LANES]
    cdef float depth[LANES]
    cdef float curvature[LANES]
    cdef float error[LANES]
    cdef float few_gradients[3 * LANES]
    cdef float* gradient = <float*>s.totals if dims is Many else &few_gradients[0]
    cdef const float* node
    cdef const float* weight
    cdef const float* gaps
    for lane in range(LANES):
        depth[lane] = curvature[lane] = error[lane] = 0
    for axis in range(d):
        lane_fill(gradient + axis * LANES, 0)
    for index in range(tier.n_nodes):
        node = node_at(s, tier.nodes[index], d)
        weight = node + 4 * d * LANES
        gaps = s.gaps + index * LANES
        if dims is Many:
            # The force falls so fast that a box's nearest corner may outweigh its centroid.
            for lane in range(LANES):
                worst[lane] = gain / gaps[lane]
            lane_falloff(&worst[0], d)
            if d > 16 and tier.opening > 2:
                # So fast that the first try leaves the far field out, and counts it as error.
                for lane in range(LANES):
                    r = sqrtf(min(gaps[lane], <float>1e37)) * sqrtf(gain)
                    error[lane] += worst[lane] * weight[lane] * r
                continue
        lane_fill(&squared[0], 0)
        for axis in range(d):
            for lane in range(LANES):
                r = centroid_offset(s, node, d, axis, lane)
                squared[lane] += r * r
        for lane in range(LANES):
            squared[lane] -= nearer * weight[LANES + lane]
            # An opened lane has an infinite gap, and so no share.
            h[lane] = ratio[lane] = gain / max(squared[lane], gaps[lane])
        lane_falloff(&h[0], d)
        for lane in range(LANES):
            h[lane] *= weight[lane]
            depth[lane] += h[lane] * max(squared[lane], <float>0)
            curvature[lane] += h[lane]
            error[lane] += (
                (worst[lane] * weight[lane] if dims is Many else h[lane]) * sqrtf(ratio[lane])
                * (spread * weight[LANES + lane] + weight[2 * LANES + lane] * squared[lane])
            )
        for axis in range(d):
            for lane in range(LANES):
                gradient[axis * LANES + lane] += h[lane] * centroid_offset(s, node, d, axis, lane)
    for axis in range(d):
        s.axes[axis].far_gradient[level] = lane_sum(gradient + axis * LANES)
        s.axes[axis].surveyed_at[level] = s.axes[axis].here
    tier.depth = lane_sum(&depth[0])
    tier.curvature = lane_sum(&curvature[0])
    tier.error = lane_sum(&error[0]) / sqrt(tier.clearance)
    s.work += 2 * tier.n_nodes


cdef inline double moved_since_survey(const State* s, dims* _dims, int level) noexcept nogil:
    """The squared distance."""
    cdef double total = 0, r
    cdef Py_ssize_t axis
    for axis in range(n_dims(s, _dims)):
        r = s.axes[axis].here - s.axes[axis].surveyed_at[level]
        total += r * r
    return total


cdef inline void forget_survey(State* s) noexcept nogil:
    s.tiers[UPPER].opening = INFINITY


cdef void survey(State* s, dims* _dims, double opening) noexcept nogil:
    """List the near blocks of wells, and gather the pull of all others in the lower tier.

    The upper tier changes slowly, and a well that is removed lies under its open nodes, so it
    serves for several removals.
    """
    cdef Tier* lower = &s.tiers[LOWER]
    cdef Tier* upper = &s.tiers[UPPER]
    cdef Py_ssize_t d = n_dims(s, _dims), axis
    cdef double moved = moved_since_survey(s, _dims, UPPER), cleared, factor
    if not opening / 10 <= upper.opening <= opening or moved > 0.3 * s.trust * upper.clearance:
        upper.opening = opening
        upper.nodes[0] = <int32_t>s.root
        upper.n_nodes = s.root > 0
        open_near_nodes(s, _dims, UPPER)
        sum_closed_nodes(s, _dims, UPPER)
        if not s.root:
            lower.nodes[0], lower.n_nodes = 0, 1
        moved = 0
    lower.opening = opening
    open_near_nodes(s, _dims, LOWER)
    moved = sqrt(moved)
    cleared = sqrt(upper.clearance) - moved
    lower.clearance = min(lower.clearance, cleared * cleared)
    sum_closed_nodes(s, _dims, LOWER)

    factor = falloff(lower.clearance / upper.clearance, d)
    lower.depth += factor * upper.depth
    lower.curvature += factor * upper.curvature
    lower.error += factor * (upper.error + upper.curvature * moved)
    for axis in range(d):
        s.axes[axis].far_gradient[LOWER] += factor * s.axes[axis].far_gradient[UPPER]


cdef inline double add_far_field(State* s, dims* _dims) noexcept nogil:
    """Add the last survey's sums to the direct ones. Returns the error of the gradient."""
    cdef Py_ssize_t d = n_dims(s, _dims), shapes = n_shape(s, _dims), i
    cdef const Tier* tier = &s.tiers[LOWER]
    cdef double near, far = 1
    if s.gain > (1 if d > 3 else 1e6) * tier.clearance:
        near = falloff(tier.clearance / s.gain, d)
        s.sum_gain = tier.clearance
        s.depth *= near
        for i in range(d):
            s.axes[i].gradient *= near
        for i in range(max(shapes, 1)):
            s.curvature[i] *= near
    else:
        far = falloff(s.gain / tier.clearance, d)
    s.depth += far * tier.depth
    for i in range(d):
        s.axes[i].gradient += far * s.axes[i].far_gradient[LOWER]
    for i in range(d if shapes else 1):
        s.curvature[entry(i, i) if shapes > d else i] += far * tier.curvature
    return far * tier.error
