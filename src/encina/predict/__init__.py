"""Use a model on other rows: route them, check them for drift, and score them."""
