"""`histobench plan`"""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    import pandas as pd

UNITS = (("days", 86400), ("h", 3600), ("min", 60), ("s", 1))


def plan(
    runs: Annotated[bool, typer.Option("--runs", help="List every run, and measure nothing.")] = False,
    ask: Annotated[
        bool, typer.Option("--ask", help="Without a GPU, ask whether to go on; exit 1 if not.")
    ] = False,
) -> None:
    """Show what this folder's study has left to run, and the time and disk that it will take."""
    import shutil

    from rich.filesize import decimal

    from histobench.study.params_file import load_params
    from histobench.workspace.costs import measure
    from histobench.workspace.plan import list_work, summarise

    params = load_params()
    work = list_work(params)
    if runs:
        for item in work:
            print(f"{'done' if item.done else 'to do'}\t{item.stage}\t{item.job.run.name}")
        return
    costs = measure([item.job for item in work if not item.done], params.compute)
    models, passes = (summarise(params, work, costs, per_pass) for per_pass in (False, True))
    print(_by_model(models), _by_pass(passes), sep="\n\n")
    if not costs:
        print("\nEvery run is done.")
        return
    devices = sorted({cost.device for cost in costs.values()})
    print(
        "\nA step is one training image, counted as if no run stopped early. Times are of training "
        f"alone,\nwith the usual stop, from short runs on this machine ({', '.join(devices)}). "
        f"Free disk: {decimal(shutil.disk_usage('.').free)}."
    )
    if ask and devices == ["CPU"]:
        typer.confirm(f"No GPU is in use. Start about {_duration(models.seconds.sum())} of work?", abort=True)


def _by_model(models: "pd.DataFrame") -> str:
    from rich.filesize import decimal
    from tabulate import tabulate

    sums = models.set_index("model")[["runs", "done", "seconds", "bytes"]]
    rows = [
        (name, int(runs), int(done), _duration(float(seconds)), decimal(int(size)))
        for name, runs, done, seconds, size in [*sums.itertuples(), ("total", *sums.sum())]
    ]
    return tabulate(rows, ["model", "runs", "done", "time left", "disk needed"], stralign="right")


def _by_pass(passes: "pd.DataFrame") -> str:
    from tabulate import tabulate

    kinds = list(dict.fromkeys(passes.kind[passes.steps > 0]))
    rows = [
        (
            number,
            part.runs.sum(),
            part.done.sum(),
            *(f"{part.steps[part.kind == kind].sum():,}" for kind in kinds),
            _duration(part.seconds.sum()),
        )
        for number, part in passes.groupby("pass")
    ]
    headers = ["pass", "runs", "done", *(f"{kind} steps" for kind in kinds), "time left"]
    return tabulate(rows, headers, stralign="right", disable_numparse=True)


def _duration(seconds: float) -> str:
    unit, length = next((unit for unit in UNITS if seconds >= 2 * unit[1]), UNITS[-1])
    return f"{seconds / length:,.0f} {unit}"
