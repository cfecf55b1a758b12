"""The best split at one node. `splitter` is the way in."""
