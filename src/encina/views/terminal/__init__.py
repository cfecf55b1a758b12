"""Summaries laid out as text."""
