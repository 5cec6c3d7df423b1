# Cython generates this module, and only the kernels call it.
