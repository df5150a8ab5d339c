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
    #ifdef _MSC_VER
    #include <intrin.h>
    static int lowest_bit(unsigned bits) { unsigned long i; _BitScanForward(&i, bits); return i; }
    #else
    #define lowest_bit __builtin_ctz
    #endif
    """
    int lowest_bit(unsigned int bits) nogil


cdef inline float* node_at(const State* s, Py_ssize_t index, Py_ssize_t d) noexcept nogil:
    return s.nodes + index * (4 * d + 3) * LANES


cdef inline void withdraw(State* s, Py_ssize_t slot, dims* _dims) noexcept nogil:
    """Take one well out of the summaries above it."""
    cdef Py_ssize_t d = n_dims(s, _dims), axis, child = slot // LANES
    cdef double weight = s.far_weights[slot], centre, inverse
    cdef double* tally
    cdef float* lane
    cdef float half
    while child >= 0:
        lane = node_at(s, child // LANES, d) + child % LANES
        tally = s.tallies + child * (d + 2)
        tally[0] -= 1
        tally[1] = max(tally[1] - weight, 0.0) if tally[0] else 0
        inverse = 1 / tally[1] if tally[1] else 0
        lane[4 * d * LANES] = <float>tally[1]
        for axis in range(d):
            centre = <double>lane[axis * LANES] + lane[(d + axis) * LANES]
            tally[2 + axis] -= weight * (s.positions[slot * d + axis] - centre)
            # Once far heavier wells have gone, rounding could throw the centroid out of the box.
            half = lane[(2 * d + axis) * LANES]
            lane[(3 * d + axis) * LANES] = max(-half, min(half, <float>(tally[2 + axis] * inverse)))
        if not tally[0]:
            lane[0] = remote(lane)
            lane[(4 * d + 1) * LANES] = lane[(4 * d + 2) * LANES] = 0
        child = s.links[2 * (child // LANES) + 1]


cdef inline Py_ssize_t open_near_nodes(State* s, dims* _dims) noexcept nogil:
    """List the leaves that are bulky for their distance. Returns the node blocks visited."""
    cdef Py_ssize_t d = n_dims(s, _dims), head = 0, n_visited = 1, n_listed = 0
    cdef Py_ssize_t axis, lane, first
    cdef float opening = <float>s.opening, gap
    cdef float gaps[LANES]
    cdef float least[LANES]
    cdef unsigned int bits, is_open
    cdef const float* node
    lane_fill(&least[0], <float>INFINITY)
    s.visited[0] = <int32_t>s.root
    while head < n_visited:
        node = node_at(s, s.visited[head], d)
        lane_fill(&gaps[0], 0)
        for axis in range(d):
            for lane in range(LANES):
                gap = fabsf(offset(s, node, d, axis, lane)) - node[(2 * d + axis) * LANES + lane]
                gaps[lane] += gap * gap if gap > 0 else 0
        bits = 0
        for lane in range(LANES):
            is_open = node[(4 * d + 1) * LANES + lane] > opening * gaps[lane]
            bits |= is_open << <unsigned int>lane
            gaps[lane] = <float>INFINITY if is_open else gaps[lane]
            least[lane] = min(least[lane], gaps[lane])
        for lane in range(LANES):
            s.gaps[head * LANES + lane] = gaps[lane]
        first = s.links[2 * s.visited[head]]
        if s.visited[head] < s.n_lowest:
            while bits:
                s.listed[n_listed] = <int32_t>(first + lowest_bit(bits))
                n_listed += 1
                bits &= bits - 1
        else:
            while bits:
                s.visited[n_visited] = <int32_t>(first + lowest_bit(bits))
                n_visited += 1
                bits &= bits - 1
        head += 1
    s.n_listed = n_listed
    s.clearance = min(lane_min(&least[0]), <float>1e37)
    return n_visited


cdef inline float centroid_offset(
    const State* s, const float* node, Py_ssize_t d, Py_ssize_t axis, Py_ssize_t lane
) noexcept nogil:
    return offset(s, node, d, axis, lane) - node[(3 * d + axis) * LANES + lane]


cdef void survey(State* s, dims* _dims) noexcept nogil:
    """List the near leaves, and sum each other node as one round well of no width.

    The far sums carry the clearance as their gain. far_error estimates the error of the gradient.
    """
    cdef Py_ssize_t d = n_dims(s, _dims), n_visited = open_near_nodes(s, _dims)
    cdef Py_ssize_t index, axis, lane
    cdef float gain = <float>s.clearance, r, spread = <float>((d + 2) * (d + 2)) / (48 * d)
    cdef float squared[LANES]
    cdef float ratio[LANES]
    cdef float h[LANES]
    cdef float worst[LANES]
    cdef float depth[LANES]
    cdef float curvature[LANES]
    cdef float error[LANES]
    cdef float gradient[LANES]
    cdef const float* node
    cdef const float* weight
    cdef float* gaps
    for lane in range(LANES):
        depth[lane] = curvature[lane] = error[lane] = 0
    for index in range(n_visited):
        node = node_at(s, s.visited[index], d)
        weight = node + 4 * d * LANES
        gaps = s.gaps + index * LANES
        lane_fill(&squared[0], 0)
        for axis in range(d):
            for lane in range(LANES):
                r = centroid_offset(s, node, d, axis, lane)
                squared[lane] += r * r
        for lane in range(LANES):
            # An opened lane has an infinite gap, and so no share.
            h[lane] = ratio[lane] = gain / max(squared[lane], gaps[lane])
        lane_falloff(&h[0], d)
        if dims is Many:
            # The force falls so fast that a box's nearest corner may outweigh its centroid.
            for lane in range(LANES):
                worst[lane] = gain / gaps[lane]
            lane_falloff(&worst[0], d)
        for lane in range(LANES):
            h[lane] *= weight[lane]
            depth[lane] += h[lane] * squared[lane]
            curvature[lane] += h[lane]
            error[lane] += (
                (worst[lane] * weight[lane] if dims is Many else h[lane]) * sqrtf(ratio[lane])
                * (spread * weight[LANES + lane] + weight[2 * LANES + lane] * squared[lane])
            )
        for lane in range(LANES):
            gaps[lane] = h[lane]
    for axis in range(d):
        lane_fill(&gradient[0], 0)
        for index in range(n_visited):
            node = node_at(s, s.visited[index], d)
            for lane in range(LANES):
                gradient[lane] += (
                    s.gaps[index * LANES + lane] * centroid_offset(s, node, d, axis, lane)
                )
        s.far_gradient[axis] = lane_sum(&gradient[0])
        s.surveyed_at[axis] = s.here[axis]
    s.far_depth = lane_sum(&depth[0])
    s.far_curvature = lane_sum(&curvature[0])
    s.far_error = lane_sum(&error[0]) / sqrt(s.clearance)
    s.work += 2 * n_visited


cdef inline double add_far_field(State* s, dims* _dims) noexcept nogil:
    """Add the last survey's sums to the direct ones. Returns the factor that they took."""
    cdef Py_ssize_t d = n_dims(s, _dims), shapes = n_shape(s, _dims), i
    cdef double near, far = 1
    if s.gain > s.clearance:
        near = falloff(s.clearance / s.gain, d)
        s.sum_gain = s.clearance
        s.depth *= near
        for i in range(d):
            s.gradient[i] *= near
        for i in range(max(shapes, 1)):
            s.curvature[i] *= near
    else:
        far = falloff(s.gain / s.clearance, d)
    s.depth += far * s.far_depth
    for i in range(d):
        s.gradient[i] += far * s.far_gradient[i]
    for i in range(d if shapes else 1):
        s.curvature[entry(i, i) if shapes > d else i] += far * s.far_curvature
    return far


cdef inline double moved_since_survey(const State* s, dims* _dims) noexcept nogil:
    """The squared distance."""
    cdef double total = 0, r
    cdef Py_ssize_t axis
    for axis in range(n_dims(s, _dims)):
        r = s.here[axis] - s.surveyed_at[axis]
        total += r * r
    return total
