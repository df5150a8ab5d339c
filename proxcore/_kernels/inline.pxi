# Loops vectorise only if all that they call is inlined, with the dimension known.
cdef extern from *:
    """
    #if defined(__GNUC__) && defined(__OPTIMIZE__)
    #undef CYTHON_INLINE
    #define CYTHON_INLINE inline __attribute__((always_inline))
    #endif
    """
