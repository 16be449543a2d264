"""Print the simulated rates of docs/reference/verdicts.md: `python -m benchmarks.verdict_rates`."""

import numpy as np
from tabulate import tabulate

from tests.reproduction import trials
from tests.scoring import simulate

COHORTS = {
    "70 patients": simulate.cohort([40] * 16, [27] * 54),
    "10 slides": simulate.slides(simulate.KATHER),
}


def show(cases, verdicts):
    rows = [[name, *(f"{found[verdict]:.1%}" for verdict in verdicts)] for name, found in cases.items()]
    print(tabulate(rows, ["", *verdicts], "pipe"), end="\n\n")


if __name__ == "__main__":
    random = np.random.default_rng(0)
    claims = {"True": 0, "3 points too high": 0.03, "6 points too high": 0.06}
    show(
        {name: trials.reproductions(more, 8, 20_000, random) for name, more in claims.items()},
        ["reproduced", "inconclusive", "lower", "higher"],
    )
    show(
        {
            f"{name}, loss {100 * loss:g}": trials.survivals(images, 0.95, loss, 200, random)
            for name, images in COHORTS.items()
            for loss in (0, 0.05, 0.2)
        },
        ["survives", "inconclusive", "drops"],
    )
