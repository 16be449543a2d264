"""Integer programs, solved by HiGHS."""

import numpy as np

from histobench.auditing.arithmetic.boxes import SearchLimitError

Limits = tuple[np.ndarray, np.ndarray]

_NODES = 5_000  # not a time, so that a verdict never depends on the machine's speed
_INFEASIBLE = 2


def solve_integers(matrix: np.ndarray, sums: Limits, values: Limits, whole: np.ndarray) -> np.ndarray | None:
    """An x within `values` that has `matrix @ x` within `sums`. None is a proof that there is none."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    # Presolve's tolerances can declare a problem with narrow windows infeasible.
    result = milp(
        np.zeros(matrix.shape[1]),
        constraints=LinearConstraint(matrix, *sums),
        bounds=Bounds(*values),
        integrality=whole,
        options={"node_limit": _NODES, "presolve": False},
    )
    if result.x is None and result.status != _INFEASIBLE:
        raise SearchLimitError
    solution: np.ndarray | None = result.x
    return solution
