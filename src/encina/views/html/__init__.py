"""Summaries laid out as pages."""
