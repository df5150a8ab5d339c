# The descent to a minimum, which the exact (float64) and the fast (float32) walk share.

cdef enum:
    MAX_STEPS = 10000
    MAX_REFINEMENTS = 6

cdef double[8] P = [3.0, 0.05, 0.3, 0.05, 3.0, 3.0, 0, 0]
cdef double[8] C
def tune(values):
    for i in range(len(values)): P[i] = values[i]
def counts():
    out = [C[i] for i in range(8)]
    for i in range(8): C[i] = 0
    return out


cdef inline void measure(State* s, real* blocks, dims* _dims, bint for_depth) noexcept nogil:
    """The sums at a new position. The tree opens until the gradient, or the depth, is accurate."""
    cdef double error, size
    cdef Py_ssize_t _refinement
    if real is double:
        sum_listed(s, blocks, _dims)
    else:
        s.opening = P[0] * P[5]
        for _refinement in range(MAX_REFINEMENTS):
            s.opening /= P[5]
            survey(s, _dims)
            sum_listed(s, blocks, _dims)
            C[0] += 1; C[3] += s.n_listed
            error = s.far_error * add_far_field(s, _dims)
            if for_depth:
                size = s.depth * s.curvature[0]
            else:
                size = dot(s.gradient, s.gradient, n_dims(s, _dims))
            if error * error <= P[1] * P[1] * size:
                break


cdef inline void remeasure(State* s, real* blocks, dims* _dims) noexcept nogil:
    """The sums after a step, with the far field of the last survey while that is near enough."""
    if real is float:
        C[1] += 1
        if moved_since_survey(s, _dims) > P[2] * s.clearance:
            C[2] += 1
            survey(s, _dims)
    sum_listed(s, blocks, _dims)
    if real is float:
        add_far_field(s, _dims)


cdef inline Closest closest_active(State* s, real* blocks, dims* _dims) noexcept nogil:
    """find_closest, opening the tree until no summarised well can be closer."""
    cdef Closest closest = find_closest(s, blocks, _dims)
    cdef double cleared
    if real is float:
        while True:
            C[4] += 1
            cleared = sqrt(s.clearance) - sqrt(moved_since_survey(s, _dims))
            if closest.distance <= cleared or s.opening == 0:
                closest.runner_up = min(closest.runner_up, cleared)
                break
            s.opening = s.opening / 3 if s.opening > 1e-6 else 0
            survey(s, _dims)
            closest = find_closest(s, blocks, _dims)
    return closest


cdef inline double find_step(State* s, dims* _dims) noexcept nogil:
    """Set s.step, using up the curvature. Returns the squared width of the wells that pull."""
    cdef Py_ssize_t d = n_dims(s, _dims), shapes = n_shape(s, _dims), i
    cdef double* curvature = s.curvature
    cdef double largest = curvature[0], width
    for i in range(d):
        s.step[i] = -s.gradient[i]
        if shapes:
            largest = max(largest, curvature[entry(i, i) if shapes > d else i])
    width = s.depth / largest
    if shapes > d and not s.steepest:
        factorise(curvature, d)
        solve(curvature, s.step, d)
        return width
    if shapes > d:
        largest = largest_eigenvalue(curvature, d)
    for i in range(d):
        s.step[i] /= largest if s.steepest or not shapes else curvature[i]
    return width


cdef Py_ssize_t descend(
    State* s, real* blocks, dims* _dims, bint to_the_end, double* path
) noexcept nogil:
    """Descend from a position just measured, and return the slot closest to the minimum.

    Unless to_the_end, stop as soon as that slot is certain. path, if given, takes the number of
    positions, then the positions.
    """
    cdef Py_ssize_t d = n_dims(s, _dims), axis, n_steps
    # Squared, and relative to the width: when the closest well is worth a look, and the end.
    cdef double settled = P[3] * P[3] if real is float else 1e-12
    cdef double finished = 1e-11 if real is float else 1e-26
    cdef double caution = P[4] if real is float else 100
    cdef double width, length, last_length = 0, along, shrinkage, stretch = 1, margin = INFINITY
    cdef Closest closest
    for n_steps in range(1, MAX_STEPS + 1):
        width = find_step(s, _dims)
        length = dot(s.step, s.step, d)
        if not 0 < length < INFINITY:  # at a stationary point, or nothing pulls
            break

        # Steps shrink by this share for each step's length travelled, so step / shrinkage is
        # what remains. On a straight and slow approach, travel more of it at once.
        along = dot(s.step, s.last_step, d) if last_length else 0
        shrinkage = (last_length - along) / (stretch * last_length) if last_length else 0
        if shrinkage < 0.5 and along > 0 and along * along > 0.998 * length * last_length:
            stretch = min(2 * stretch, sqrt(0.01 * width / length))
            stretch = max(1.0, stretch if stretch * shrinkage < 1 else 1 / shrinkage)
        else:
            stretch = 1
        for axis in range(d):
            s.last_step[axis] = s.step[axis]
            s.step[axis] = s.here[axis] + stretch * s.step[axis]
        last_length = length
        for axis in range(d):
            if s.step[axis] != s.here[axis]:
                break
        else:  # the step is lost in rounding
            break
        move_to(s, s.step, _dims)
        if path:
            path[0] = n_steps
            for axis in range(d):
                path[1 + (n_steps - 1) * d + axis] = s.here[axis]
        if length < finished * width:
            break

        if not to_the_end and shrinkage > 0:
            length /= min(shrinkage, 1.0) * min(shrinkage, 1.0)
            if length < settled * width and length < margin:
                closest = closest_active(s, blocks, _dims)
                margin = (closest.runner_up - closest.distance) / caution
                margin *= margin
                if length < margin:
                    return closest.slot
        remeasure(s, blocks, _dims)
    return closest_active(s, blocks, _dims).slot
