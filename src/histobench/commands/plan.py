"""`histobench plan`"""

from typing import Annotated

import typer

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
    from tabulate import tabulate

    from histobench.study.params_file import load_params
    from histobench.workspace.plan import estimate, list_work

    params = load_params()
    work = list_work(params)
    if runs:
        for item in work:
            print(f"{'done' if item.done else 'to do'}\t{item.stage}\t{item.job.run.name}")
        return
    table, devices = estimate(params, work)
    total = table.drop(columns="model").sum()
    rows = [
        (row.model, row.runs, row.done, _duration(row.seconds), decimal(int(row.bytes)))
        for row in table.itertuples()
    ]
    rows.append(
        ("total", int(total.runs), int(total.done), _duration(total.seconds), decimal(int(total.bytes)))
    )
    print(tabulate(rows, ["model", "runs", "done", "time left", "disk needed"], stralign="right"))
    if not devices:
        print("\nEvery run is done.")
        return
    free = decimal(shutil.disk_usage(".").free)
    print(f"\nEstimated from short runs on this machine ({', '.join(sorted(devices))}). Free disk: {free}.")
    if ask and devices == {"CPU"}:
        typer.confirm(f"No GPU is in use. Start about {_duration(total.seconds)} of work?", abort=True)


def _duration(seconds: float) -> str:
    unit, length = next((unit for unit in UNITS if seconds >= 2 * unit[1]), UNITS[-1])
    return f"{seconds / length:,.0f} {unit}"
