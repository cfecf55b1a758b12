"""What was learnt, as immutable data, and its saved form. Nothing here imports Numba."""


def __getattr__(name: str) -> object:
    if name == "Model":  # the first thing that a pickle without a version asks for
        from encina.model.pickles import refusal

        raise refusal()
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
