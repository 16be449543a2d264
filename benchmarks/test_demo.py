"""The demo, as `make repro` runs it once .venv is set up."""

import pytest

from tests.helpers import histobench
from tests.studies import ENVIRONMENT, dvc, stages_run, succeed


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "demo"
    succeed(histobench("init", folder))
    return folder


def test_first_run(measure, demo):
    said = measure("dvc repro, demo", "ours", lambda: dvc("repro", cwd=demo), limit=240)
    assert sum(stage.startswith("train@") for stage in stages_run(said)) == 21


def test_nothing_to_do(measure, demo):
    dvc("repro", cwd=demo)
    said = measure("dvc repro, nothing to do", "ours", lambda: dvc("repro", cwd=demo), rounds=3, limit=5)
    assert not stages_run(said)


@pytest.mark.parametrize(
    "command",
    [
        "--help",
        "plan",
        "predict models/cnet/demo/image_kfold/repeat0-fold0-seed0 data/raw/demo",
        "predict models/svm_ch/demo/image_kfold/repeat0-fold0-seed0 data/raw/demo",
    ],
)
def test_command(measure, demo, command):
    dvc("repro", cwd=demo)
    work = f"histobench {command.partition('/demo')[0]}, demo"
    succeed(measure(work, "ours", lambda: histobench(*command.split(), cwd=demo, env=ENVIRONMENT), rounds=3))
