"""`histobench doctor`"""

import typer


def doctor() -> None:
    """Check that this machine can run this folder's study, or else the demo. Exits 1 if not."""
    from histobench.workspace.doctor import examine

    failed = False
    for check in examine():
        print(f"{check.state:8}{check.name:10}{check.text}", flush=True)
        failed |= check.state == "FAILED"
    if failed:
        raise typer.Exit(1)
