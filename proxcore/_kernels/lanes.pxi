# Sixteen logical lanes, whatever the machine's vector width. Each lane has its own
# accumulators and they are folded in one fixed order, so all instruction sets round alike.

from libc.stdint cimport INT32_MAX, INT64_MAX, int32_t, int64_t
from libc.string cimport memcpy

include "inline.pxi"

cdef enum:
    LANES = 16

ctypedef fused real:
    float
    double


cdef extern from *:
    """
    #ifdef __GNUC__  /* gcc folds lanes one at a time unless it is shown the vectors */
    #define DEFINE_FOLD(T) static CYTHON_INLINE T fold_##T(const T* v) { \
        typedef T half __attribute__((vector_size(8 * sizeof(T)))); \
        typedef T quarter __attribute__((vector_size(4 * sizeof(T)))); \
        union { half h; quarter q[2]; } a, b; quarter q; \
        memcpy(&a, v, sizeof a); memcpy(&b, v + 8, sizeof b); a.h += b.h; q = a.q[0] + a.q[1]; \
        return (q[0] + q[2]) + (q[1] + q[3]); }
    #else
    #define DEFINE_FOLD(T) static T fold_##T(const T* v) { T q[4]; int i; \
        for (i = 0; i < 4; i++) q[i] = (v[i] + v[i + 8]) + (v[i + 4] + v[i + 12]); \
        return (q[0] + q[2]) + (q[1] + q[3]); }
    #endif
    DEFINE_FOLD(float) DEFINE_FOLD(double)
    """
    float fold_float(const float* values) nogil
    double fold_double(const double* values) nogil


cdef inline real lane_sum(const real* values) noexcept nogil:
    if real is float:
        return fold_float(values)
    else:
        return fold_double(values)


cdef inline real lane_min(const real* values) noexcept nogil:
    """Of values that are not negative. They sort as their bits do, and integer minima vectorise."""
    cdef int32_t short_bits, least_short = INT32_MAX
    cdef int64_t long_bits, least_long = INT64_MAX
    cdef real least
    cdef Py_ssize_t lane
    for lane in range(LANES):
        if real is float:
            memcpy(&short_bits, values + lane, sizeof(real))
            least_short = min(least_short, short_bits)
        else:
            memcpy(&long_bits, values + lane, sizeof(real))
            least_long = min(least_long, long_bits)
    memcpy(&least, <void*>&least_short if real is float else <void*>&least_long, sizeof(real))
    return least


cdef inline void lane_fill(real* values, real value) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(LANES):
        values[lane] = value
