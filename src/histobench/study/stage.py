"""What the scripts in stages/ share."""

import sys
from collections.abc import Callable

from histobench.core.errors import plain_errors
from histobench.study.params_file import load_params


def run_stage(main: Callable[..., None]) -> None:
    """Call `main(params, *arguments)` in the study's folder."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    with plain_errors():
        main(load_params(), *sys.argv[1:])
