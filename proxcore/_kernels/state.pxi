# The test mass and what it knows of the field. Lengths are in the units of proxcore._sources.
#
# A well is written as  V = -F span^(-(d+1)/2),  span = width² + rᵀ B r,  where B is the inverse
# shape scaled to determinant 1. Then ∇V is (d+1) h B r with h = F span^(-(d+3)/2). Sums hold
# h times gain^((d+3)/2), where the gain is close to the least span, so they stay in range in
# any dimension.
#
# A block holds 16 wells, one row of lanes for each of: d coordinates; in float32, d more for
# what rounding took from them; width²; F; and the entries of B (none, its diagonal, or its
# lower triangle row by row, which is the only form up to three dimensions).

from libc.math cimport INFINITY, exp, fabs, fabsf, log, sqrt, sqrtf
from libc.stdint cimport int32_t

# Tags that fix the dimension at compile time, by their size.
cdef struct One:
    char size[1]
cdef struct Two:
    char size[2]
cdef struct Three:
    char size[3]
cdef struct Many:
    char size[4]

ctypedef fused dims:
    One
    Two
    Three
    Many

cdef struct State:
    Py_ssize_t n_dims
    Py_ssize_t n_shape      # entries of B in a block
    Py_ssize_t n_active
    bint steepest
    double work             # blocks visited, which bounds a slice

    int32_t* rows           # of each slot; a slot is 16 * block + lane
    int32_t* slots          # of each row
    const double* positions  # of each slot, as first packed
    int32_t* listed         # the blocks that are summed well by well
    Py_ssize_t n_listed

    double* here
    float* split_here       # here, in two float32 parts
    double gain
    double sum_gain         # the gain that the three sums below carry
    double depth            # Σ h span, the potential
    double* gradient        # Σ h B r
    double* curvature       # Σ h B, in the form of B
    bint skip_here          # leave out wells at exactly this position
    bint skipped

    void* spans             # scratch, one value for each slot
    void* totals            # scratch, one row of lanes for each sum
    double* step
    double* last_step

    # The tree, which only float32 walks have. See tree.pxi.
    float* nodes
    double* tallies
    const double* far_weights  # of each slot
    const int32_t* links
    Py_ssize_t n_lowest
    Py_ssize_t root
    int32_t* visited
    float* gaps             # scratch, one value for each lane visited
    double* surveyed_at
    double clearance        # squared distance from there to the nearest summarised node
    double opening
    double far_depth
    double far_curvature
    double far_error
    double* far_gradient


cdef inline Py_ssize_t n_dims(const State* s, dims* _dims) noexcept nogil:
    return s.n_dims if dims is Many else <Py_ssize_t>sizeof(dims)


cdef inline Py_ssize_t triangle(Py_ssize_t d) noexcept nogil:
    return d * (d + 1) // 2


cdef inline Py_ssize_t entry(Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    """Where a symmetric matrix keeps (i, j) in its packed lower triangle."""
    return triangle(i) + j if i >= j else triangle(j) + i


cdef inline Py_ssize_t n_shape(const State* s, dims* _dims) noexcept nogil:
    return s.n_shape if dims is Many else triangle(sizeof(dims))


cdef inline Py_ssize_t width_row(Py_ssize_t d, const real* _real) noexcept nogil:
    """A block's row of width². F and then B follow it."""
    return 2 * d if real is float else d


cdef inline real* block_at(
    const State* s, real* blocks, Py_ssize_t index, dims* _dims
) noexcept nogil:
    return blocks + index * LANES * (width_row(n_dims(s, _dims), blocks) + 2 + n_shape(s, _dims))


cdef inline real offset(
    const State* s, const real* block, Py_ssize_t d, Py_ssize_t axis, Py_ssize_t lane
) noexcept nogil:
    """One coordinate of r, from a lane's position to the test mass."""
    if real is float:
        return (s.split_here[axis] - block[axis * LANES + lane]) + (
            s.split_here[d + axis] - block[(d + axis) * LANES + lane]
        )
    else:
        return s.here[axis] - block[axis * LANES + lane]


cdef inline real remote(const real* _real) noexcept nogil:
    """A coordinate far beyond the data whose square is still in range: where empty lanes sit."""
    if real is float:
        return 1e17
    else:
        return 1e140


cdef inline real root(real value) noexcept nogil:
    if real is float:
        return sqrtf(value)
    else:
        return sqrt(value)


cdef inline real falloff(real ratio, Py_ssize_t d) noexcept nogil:
    """ratio^((d+3)/2) by squaring, which rounds alike everywhere, as pow does not."""
    cdef real result = 1 if d & 1 else root(ratio)
    cdef Py_ssize_t power = (d + 3) >> 1
    if d <= 3:
        return ratio * ratio * (ratio if d == 3 else result)
    while power:
        if power & 1:
            result *= ratio
        ratio *= ratio
        power >>= 1
    return result


cdef inline void lane_falloff(real* ratios, Py_ssize_t d) noexcept nogil:
    """falloff in every lane. Results too small to matter are 0, never slow denormals."""
    cdef real base[LANES]
    cdef real tiny = 1e-18 if real is float else 1e-150
    cdef Py_ssize_t lane, power = (d + 3) >> 1
    if d <= 3:
        for lane in range(LANES):
            ratios[lane] = falloff(ratios[lane], d)
        return
    for lane in range(LANES):
        base[lane] = ratios[lane]
        ratios[lane] = 1
    if not d & 1:
        for lane in range(LANES):
            ratios[lane] = root(base[lane])
    while power:
        if power & 1:
            for lane in range(LANES):
                ratios[lane] = ratios[lane] * base[lane] if base[lane] > tiny else 0
        for lane in range(LANES):
            base[lane] = base[lane] * base[lane] if base[lane] > tiny else 0
        power >>= 1


cdef inline double dot(const double* a, const double* b, Py_ssize_t d) noexcept nogil:
    cdef double total = a[0] * b[0]
    cdef Py_ssize_t axis
    for axis in range(1, d):
        total += a[axis] * b[axis]
    return total


cdef inline void move_to(State* s, const double* position, dims* _dims) noexcept nogil:
    cdef Py_ssize_t axis, d = n_dims(s, _dims)
    cdef float rounded
    for axis in range(d):
        s.here[axis] = position[axis]
        rounded = <float>position[axis]
        s.split_here[axis] = rounded
        s.split_here[d + axis] = <float>(position[axis] - rounded)
