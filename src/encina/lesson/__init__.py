"""Worksheets and their answer keys.

A table becomes `Material` (what may be shown), then a `Sample` of its rows for each version, then
a `Sheet` of exercises, then pages. Every answer comes from `learn`.
"""
