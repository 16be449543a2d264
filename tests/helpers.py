"""Ways to set up a study and to call the product as a user does."""

import io
import subprocess
import sys
from contextlib import chdir, nullcontext, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from ruamel.yaml import YAML

from histobench.study.params_file import parse_params

ROOT = Path(__file__).parent.parent


def raw_params(**sections):
    """The demo's params.yaml with whole sections replaced."""
    return YAML(typ="safe").load(ROOT / "params.yaml") | sections


def make_params(**sections):
    return parse_params(raw_params(**sections))


def write_params(folder, **sections):
    YAML().dump(raw_params(**sections), folder / "params.yaml")


def run(*command, cwd=None, **options):
    return subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, **options)


def in_process(script, arguments, cwd=None):
    """Run a script as Python would, without the cost of starting one."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    argv = [str(script), *map(str, arguments)]
    with chdir(cwd or "."), redirect_stdout(out), redirect_stderr(err), patch("sys.argv", argv):
        try:
            exec(compile(script.read_text(), script, "exec"), {"__name__": "__main__"})
        except SystemExit as stop:
            status = stop.code or 0
    return subprocess.CompletedProcess(argv, status, out.getvalue(), err.getvalue())


def histobench(*arguments, cwd=None, **options):
    """The command. It gets a process of its own only with `options`, such as `env`."""
    script = Path(sys.executable).with_name("histobench")
    return run(script, *arguments, cwd=cwd, **options) if options else in_process(script, arguments, cwd)


def stage(name, *arguments, cwd, workers=False):
    """A stage's script, without DVC. Unless `workers`, its runs stay in this process: a worker takes seconds
    to import its libraries.
    """
    here = patch("histobench.training.workers._run_locally", lambda run, jobs, *_: list(map(run, jobs)))
    with nullcontext() if workers else here:
        return in_process(ROOT / "stages" / f"{name}.py", arguments, cwd)


def model_settings(name, **changes):
    """A model of the demo, with some settings changed."""
    settings = make_params().models[name]
    return settings.model_validate(settings.model_dump() | changes)
