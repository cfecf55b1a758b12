"""What was learnt, as immutable data, and its saved form. Nothing here imports Numba."""
