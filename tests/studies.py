"""A study small enough to train in seconds."""

import fcntl
import json
import os
import shutil
import sys
from contextlib import chdir
from pathlib import Path

from ruamel.yaml import YAML

from histobench.core.files import read_json
from histobench.core.store import KEYS
from histobench.study.params_file import load_params
from histobench.workspace.survey import stage_keys
from tests.helpers import ROOT, histobench, raw_params, run, stage, write_params

NETWORK = {"kind": "residual", "input": "ch", "merge": "add", "learning_rate": 0.001}
TINY = {
    "generated": {
        "demo": raw_params()["generated"]["demo"]
        | {"height": 48, "width": 64, "patients": 12, "images_per_patient": 4}
    },
    "split": {"seed": 0, "folds": 2, "validation": 0.3},
    "protocols": {"patient_kfold": {"kind": "kfold", "by": "patient", "repeats": 1}},
    "models": {
        "net": NETWORK | {"filters": 2, "blocks": 1, "epochs": 3},
        "lda": {"kind": "lda", "input": "ch"},
    },
    "training": raw_params()["training"] | {"keep_weights": "all"},
    "compute": {"workers": 1},  # each worker imports its libraries anew
    "controls": {"shuffles": 2},
    "scoring": {"seed": 0, "resamples": 200},
}
# Stages call `python`, which must be the one that runs the tests.
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def succeed(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def fails_clearly(result, *words):
    assert result.returncode == 2, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    assert result.stderr.count("error:") == 1
    for word in words:
        assert word in result.stderr


def once(tmp_path_factory, name, build):
    """A folder that `build` fills once, for all of pytest-xdist's workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / f"once-{name}"
    with folder.with_suffix(".lock").open("a+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not os.fstat(lock.fileno()).st_size:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            lock.write("built")
    return folder


def prepare(folder):
    """The tiny study's data, splits and features."""
    write_params(folder, **TINY)
    for step in (("generate", "demo"), ("ingest", "demo"), ("split", "patient_kfold"), ("features",)):
        succeed(stage(*step, cwd=folder))
    return folder


def copy_study(source, target, **sections):
    shutil.copytree(source, target, dirs_exist_ok=True)
    shutil.copy(ROOT / "examples" / "own_models.py", target)
    write_params(target, **TINY | sections)
    return target


def dvc(*arguments, cwd, **variables):
    return succeed(run("dvc", *arguments, cwd=cwd, env=ENVIRONMENT | variables)).stdout


def git(*arguments, cwd):
    return succeed(
        run("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *arguments, cwd=cwd)
    ).stdout


def stages_run(output):
    """Besides the survey, which always runs."""
    return {line.split("'")[1] for line in output.splitlines() if line.startswith("Running stage")} - {
        "survey"
    }


def new_study(folder):
    """The tiny study, as a DVC project of its own."""
    succeed(histobench("init", folder))
    write_params(folder, **TINY)
    return folder


def edit_params(folder, **sections):
    params = YAML().load(folder / "params.yaml")
    params.update(sections)
    YAML().dump(params, folder / "params.yaml")


def keys_that_differ(folder):
    """The stages whose keys a survey would now change."""
    with chdir(folder):
        now = json.loads(json.dumps(dict(stage_keys(load_params()))))
        return {name for name, key in now.items() if key != read_json(KEYS / f"{name}.json")}
