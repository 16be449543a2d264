"""The `histobench` command."""

import typer

from histobench.core.errors import plain_errors

app = typer.Typer(
    help="Re-run, compare and audit histopathology classifiers.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def commands() -> None:
    pass


def main() -> None:
    with plain_errors():
        app()
