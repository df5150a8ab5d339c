# Sixteen logical lanes, whatever the machine's vector width. Each lane has its own
# accumulators and they are folded in one fixed order, so all instruction sets round alike.

cdef enum:
    LANES = 16

ctypedef fused real:
    float
    double


cdef inline real lane_sum(const real* values) noexcept nogil:
    cdef real half[8]
    cdef real quarter[4]
    cdef Py_ssize_t lane
    for lane in range(8):
        half[lane] = values[lane] + values[lane + 8]
    for lane in range(4):
        quarter[lane] = half[lane] + half[lane + 4]
    return (quarter[0] + quarter[2]) + (quarter[1] + quarter[3])


cdef inline real lane_min(const real* values) noexcept nogil:
    cdef real half[8]
    cdef real quarter[4]
    cdef Py_ssize_t lane
    for lane in range(8):
        half[lane] = min(values[lane], values[lane + 8])
    for lane in range(4):
        quarter[lane] = min(half[lane], half[lane + 4])
    return min(min(quarter[0], quarter[2]), min(quarter[1], quarter[3]))


cdef inline void lane_fill(real* values, real value) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(LANES):
        values[lane] = value
