"""Integer programs, solved by HiGHS."""

import numpy as np

from histobench.auditing.arithmetic.boxes import SearchLimitError

Limits = tuple[np.ndarray, np.ndarray]

_NODES = 5_000  # not a time, so that a verdict never depends on the machine's speed


def solve_integers(matrix: np.ndarray, sums: Limits, values: Limits, whole: np.ndarray) -> np.ndarray | None:
    """An x within `values` that has `matrix @ x` within `sums`. None is a proof that there is none."""
    import highspy  # SciPy's copy of HiGHS writes stray lines to standard output

    solver = highspy.Highs()
    # Presolve's tolerances can declare a problem with narrow windows infeasible.
    for option, value in (
        ("output_flag", False),
        ("presolve", "off"),
        ("mip_max_nodes", _NODES),
        ("threads", 1),
    ):
        solver.setOptionValue(option, value)
    solver.addVars(len(whole), *values)
    solver.changeColsIntegrality(len(whole), np.arange(len(whole), dtype=np.int32), whole.astype(np.uint8))
    rows, columns = (indices.astype(np.int32) for indices in matrix.nonzero())
    starts = rows.searchsorted(np.arange(len(matrix))).astype(np.int32)
    solver.addRows(len(matrix), *sums, len(rows), starts, columns, matrix[rows, columns])
    solver.run()
    if solver.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
        return None
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        raise SearchLimitError
    return np.array(solver.getSolution().col_value)
