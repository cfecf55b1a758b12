"""Grow a whole tree, put its nodes in order, and cut it back."""
