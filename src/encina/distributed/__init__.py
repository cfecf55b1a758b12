"""Tables larger than memory, on a Dask cluster.

Workers keep the rows and supply sums. What is learnt from the sums is left to `encina.learn`.
"""

from encina.distributed.applying import evaluate, map_rows, predict_parts
from encina.distributed.cluster import connect

__all__ = ["connect", "evaluate", "map_rows", "predict_parts"]
