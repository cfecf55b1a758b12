"""The compiled half of each criterion: how rows add up, and what a cut costs."""
