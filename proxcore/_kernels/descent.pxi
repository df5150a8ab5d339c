# The descent to a minimum, which the exact (float64) and the fast (float32) walk share.

cdef enum:
    MAX_STEPS = 10000
    MAX_REFINEMENTS = 6

# The fast walk's balance of speed and accuracy; benchmarks/speed audits the result.
cdef double OPENING = 0.625     # the first Tier.opening tried, over d² up to three dimensions
cdef double TOLERANCE = 0.1     # of the estimated error, which is a few times the usual one
cdef double TRUST = 0.4         # on steep ground; see State.trust


cdef inline void measure(State* s, real* blocks, dims* _dims) noexcept nogil:
    """The sums at a new position. The tree opens until the gradient, or the depth, is accurate."""
    cdef double error, size, steepness
    cdef double opening = OPENING * min(s.n_dims * s.n_dims, 9)
    cdef Py_ssize_t _refinement
    if real is double:
        sum_listed(s, blocks, _dims)
    else:
        for _refinement in range(MAX_REFINEMENTS):
            survey(s, _dims, opening)
            sum_listed(s, blocks, _dims)
            error = add_far_field(s, _dims)
            size = s.depth * s.curvature[0]
            if not s.only_depth:
                # On flat ground a small error moves the minimum far, so ask for more there.
                steepness = min(1.0, 30 * squared_gradient(s, _dims) / size)
                steepness *= min(1.0, 6 * s.hold * s.hold)
                s.trust = TRUST * max(steepness, 0.01)
                size = squared_gradient(s, _dims) * steepness
            if error * error <= TOLERANCE * TOLERANCE * size:
                break
            opening /= 4


cdef inline void remeasure(State* s, real* blocks, dims* _dims) noexcept nogil:
    """The sums after a step, with the far field of the last survey while that is near enough."""
    if real is float:
        if moved_since_survey(s, _dims, LOWER) > s.trust * s.tiers[LOWER].clearance:
            survey(s, _dims, s.tiers[LOWER].opening)
    sum_listed(s, blocks, _dims)
    if real is float:
        add_far_field(s, _dims)


cdef Closest closest_active(State* s, real* blocks, dims* _dims) noexcept nogil:
    """find_closest, opening the tree until no summarised well can be closer."""
    cdef const Tier* tier = &s.tiers[LOWER]
    cdef Closest closest
    cdef double cleared
    while True:
        closest = find_closest(s, blocks, _dims)
        if not s.nodes:
            return closest
        cleared = sqrt(tier.clearance) - sqrt(moved_since_survey(s, _dims, LOWER))
        if closest.distance <= cleared or tier.opening == 0:
            closest.runner_up = min(closest.runner_up, cleared)
            return closest
        survey(s, _dims, tier.opening / 3 if tier.opening > 1e-6 else 0)


cdef inline double find_step(State* s, dims* _dims) noexcept nogil:
    """Set each axis's step. Returns the squared width of the wells that pull."""
    cdef Py_ssize_t d = n_dims(s, _dims), shapes = n_shape(s, _dims), i
    cdef double* curvature = s.curvature
    cdef double few_steps[3]
    cdef double* step = <double*>s.totals if dims is Many else &few_steps[0]
    cdef double largest = curvature[0], width
    for i in range(d):
        step[i] = -s.axes[i].gradient
        if shapes:
            largest = max(largest, curvature[entry(i, i) if shapes > d else i])
    width = s.depth / largest
    if shapes > d and not s.steepest:
        solve_once(curvature, step, d)
    else:
        if shapes > d:
            largest = largest_eigenvalue(curvature, d)
        for i in range(d):
            step[i] /= largest if s.steepest or not shapes else curvature[i]
    for i in range(d):
        s.axes[i].step = step[i]
    return width


cdef inline double hold_of(State* s, real* blocks, dims* _dims, Py_ssize_t slot) noexcept nogil:
    """How firmly one well holds the test mass: its share of the depth, less if it is a trough."""
    cdef Py_ssize_t d = n_dims(s, _dims), shapes = n_shape(s, _dims), axis
    cdef const real* lane = block_at(s, blocks, slot // LANES, _dims) + slot % LANES
    cdef const real* well = lane + width_row(d, blocks) * LANES
    cdef double width = well[0], trace = 0 if shapes else d
    for axis in range(d if shapes else 0):
        trace += well[(2 + (entry(axis, axis) if shapes > d else axis)) * LANES]
    return well[LANES] * width * falloff(s.sum_gain / width, d) * d / (s.depth * trace)


cdef Py_ssize_t descend(
    State* s, real* blocks, dims* _dims, bint to_the_end, double* path
) noexcept nogil:
    """Descend from a position just measured, and return the slot closest to the minimum.

    Unless to_the_end, stop as soon as that slot is certain. path, if given, takes the number of
    steps, then where each ends. Lengths here are squared, and limits are shares of the width.
    """
    cdef double settled = 0.2 if real is float else 1e-10      # the closest well is worth a look
    cdef double finished = 1e-12 if real is float else 1e-26    # rounding allows no more
    cdef double longest = 4e-3 if real is float else 1e-3       # of a stretched step
    cdef double caution = 2.5 if real is float else 100
    cdef Py_ssize_t d = n_dims(s, _dims), axis, n_steps
    cdef double width, length, along, shrinkage, share, share_held, drop, to
    cdef double last_length = 0, stretch = 1, belief = 1, margin = INFINITY
    cdef bint moved
    cdef Closest closest
    for n_steps in range(1, MAX_STEPS + 1):
        # In many dimensions one well soon has nearly all the pull, and every step ends on it.
        if dims is Many and s.captor >= 0 and s.sum_gain == s.gain and not to_the_end:
            if s.captor_pull > 0.999 * s.curvature[0]:
                return s.captor
        width = find_step(s, _dims)
        length = along = 0
        for axis in range(d):
            length += s.axes[axis].step * s.axes[axis].step
            along += s.axes[axis].step * s.axes[axis].last_step
        if not 0 < length < INFINITY:  # at a stationary point, or nothing pulls
            break

        # Steps shrink by this share for each step's length travelled, so step / shrinkage is
        # what remains. On a straight and slow approach, travel more of it at once.
        shrinkage = (last_length - along) / (stretch * last_length) if last_length else 0
        if (
            n_steps > 1 and shrinkage < 0.5
            and along > 0 and along * along > 0.998 * length * last_length
        ):
            # The step's squared length in widths along its own direction is -step · ∇V / depth.
            drop = 0
            for axis in range(d):
                drop -= s.axes[axis].step * s.axes[axis].gradient
            stretch = min(4 * stretch, sqrt(longest * s.depth / drop))
            stretch = max(1.0, stretch if stretch * shrinkage < 1 else 1 / shrinkage)
        else:
            stretch = 1
        last_length = length
        moved = False
        for axis in range(d):
            s.axes[axis].last_step = s.axes[axis].step
            to = s.axes[axis].here + stretch * s.axes[axis].step
            moved |= to != s.axes[axis].here
            move(&s.axes[axis], to)
        if not moved:  # the step is lost in rounding
            break
        if path:
            path[0] = n_steps
            for axis in range(d):
                path[1 + (n_steps - 1) * d + axis] = s.axes[axis].here
        if length < finished * width:
            break

        # A long descent has slow directions, which the quick ones hide: believe it less and less.
        belief = max(0.8 * belief, 1e-5)
        shrinkage = min(max(shrinkage, 0.0), 1.0)
        share = shrinkage * shrinkage * belief
        if length < share * min(settled * width, margin) and not to_the_end:
            closest = closest_active(s, blocks, _dims)
            margin = (closest.runner_up - closest.distance) / caution
            margin = min(margin * margin, settled * width)
            if real is float and closest.slot >= 0:
                # Among crowded wells the test mass may still drift a long way.
                s.hold = min(1.0, hold_of(s, blocks, _dims, closest.slot))
                share_held = s.hold * s.hold * s.hold
                margin *= max(share_held * share_held, 1e-8)
            if length < share * margin:
                return closest.slot
        remeasure(s, blocks, _dims)
    return closest_active(s, blocks, _dims).slot
