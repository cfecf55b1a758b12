"""From a file's bytes to a grid of cells: its format, its header, and which rows are cases."""
