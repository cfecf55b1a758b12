"""What was learnt, as immutable data, and its saved form. Nothing here imports Numba."""


def __getattr__(name: str) -> object:
    if name == "Model":  # the first thing that a tree pickled by 0.1.0 asks for
        from encina.model.saved.pickled import stand_ins

        return stand_ins()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
