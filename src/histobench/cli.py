"""The `histobench` command."""

from importlib import import_module

import typer

from histobench.core.errors import plain_errors

COMMANDS = ("init", "doctor", "plan", "show", "audit", "score", "check_split", "diff", "predict", "export")

app = typer.Typer(
    help="Re-run, compare and audit histopathology classifiers.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback()(lambda: None)
for name in COMMANDS:
    app.command()(getattr(import_module(f"histobench.commands.{name}"), name))


def main() -> None:
    with plain_errors():
        app()
