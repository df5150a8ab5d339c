"""Cython kernels. They release the GIL and trust their input: callers validate."""
