"""Ways to set up a study and to call the product as a user does."""

import subprocess
import sys
from pathlib import Path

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


def histobench(*arguments, cwd=None, **options):
    return run(Path(sys.executable).with_name("histobench"), *arguments, cwd=cwd, **options)


def stage(name, *arguments, cwd):
    """Run a stage's script without DVC."""
    return run(sys.executable, ROOT / "stages" / f"{name}.py", *arguments, cwd=cwd)


def model_settings(name, **changes):
    """A model of the demo, with some settings changed."""
    settings = make_params().models[name]
    return settings.model_validate(settings.model_dump() | changes)
