"""Which instruction sets this processor and its operating system support."""

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__linux__) && defined(__GNUC__)
    #define HAS(name) __builtin_cpu_supports(name)
    #else
    #define HAS(name) 0
    #endif
    #define HAS_AVX2 HAS("avx2")
    #define HAS_AVX512 (HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl"))
    """
    const bint HAS_AVX2
    const bint HAS_AVX512


def supported():
    """Their names, fastest first."""
    found = {"avx512": HAS_AVX512, "avx2": HAS_AVX2, "portable": True}
    return [name for name in found if found[name]]
