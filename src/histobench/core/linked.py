"""Which things are linked, directly or through others."""

from collections.abc import Sequence

import numpy as np


def first_linked(count: int, pairs: Sequence[tuple[int, int]]) -> list[int]:
    """For each of `count` things, the lowest number among those that the pairs link it to."""
    if not pairs:  # the usual case, which need not wait for SciPy to load
        return list(range(count))
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(pairs), bool), tuple(np.transpose(pairs))), (count, count))
    component = csgraph.connected_components(graph, directed=False)[1]
    firsts: list[int] = np.unique(component, return_index=True)[1][component].tolist()
    return firsts
