"""Encina in the browser: a thin, server-rendered layer over the library and its summaries."""
