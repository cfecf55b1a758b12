"""Numba kernels: arrays in, arrays out; no names, frames or words."""
