"""A module for each step of the path. Handlers take a `Call`, and most also its `Project`."""
