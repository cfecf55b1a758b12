"""How results are shown. Nothing here learns, and nothing imports Numba.

`summaries` builds what there is to say, as plain data; `terminal`, `html` and `svg` lay it out.
A new sentence goes in a summary's list of lines, and a new figure is a `parts.Section`.
"""
