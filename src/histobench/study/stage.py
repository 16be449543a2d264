"""What the scripts in stages/ share."""

import os
import sys
from collections.abc import Callable

from histobench.core.errors import plain_errors
from histobench.core.processes import collect_rarely
from histobench.study.params_file import load_params


def run_stage(main: Callable[..., None]) -> None:
    """Call `main(params)`, or `main(params, name)` for a stage such as `train@cnet`, in the study's folder.

    Under DVC the name comes from the environment: as part of a command, it would reach the shell unchecked.
    """
    collect_rarely()
    name = os.environ.get("DVC_STAGE", "").partition("@")[2]
    with plain_errors():
        main(load_params(), *(sys.argv[1:] or ([name] if name else [])))
