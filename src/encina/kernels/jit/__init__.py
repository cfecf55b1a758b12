"""How kernels are compiled and cached, and the operations that Numba lacks."""
