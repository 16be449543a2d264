import json
import shutil

import pytest

from tests.helpers import histobench
from tests.studies import TINY, dvc, edit_params, git, stages_run, succeed


@pytest.fixture
def study(reproduced, tmp_path):
    return shutil.copytree(reproduced, tmp_path / "study", symlinks=True)


def test_a_second_run_executes_no_stage(study):
    assert stages_run(dvc("repro", cwd=study)) == set()
    assert git("status", "--porcelain", cwd=study) == ""


def test_a_learning_rate_reruns_its_model_and_shows_in_the_diffs(study):
    edit_params(study, models=TINY["models"] | {"net": TINY["models"]["net"] | {"learning_rate": 0.03}})
    assert stages_run(dvc("repro", cwd=study)) == {"train@net", "evaluate", "report"}
    (changes,) = json.loads(dvc("metrics", "diff", "--json", cwd=study)).values()
    assert {key.split(".")[0] for key in changes} == {"net"}
    assert "learning_rate" in succeed(histobench("diff", cwd=study)).stdout


def test_a_clone_that_pulls_runs_nothing(study, tmp_path):
    dvc("remote", "add", "--default", "store", tmp_path / "store", cwd=study)
    git("commit", "--all", "-m", "Add a remote", cwd=study)
    dvc("push", cwd=study)
    git("clone", study, clone := tmp_path / "clone", cwd=tmp_path)
    succeed(histobench("init", clone))
    dvc("pull", cwd=clone)
    assert stages_run(dvc("repro", cwd=clone)) == set()
    for part in ("data/raw/demo", "data/features/ch", "models/net"):
        names = [sorted(path.name for path in (folder / part).rglob("*")) for folder in (study, clone)]
        assert names[0] == names[1] != []
    assert "Every run is done" in succeed(histobench("plan", cwd=clone)).stdout


def test_init_replaces_only_missing_files(study):
    (study / "stages/train.py").write_text("# mine")
    (study / "stages/tune.py").unlink()
    assert "train.py: differs" in succeed(histobench("init", study)).stdout
    assert git("status", "--porcelain", cwd=study).split() == ["M", "stages/train.py"]


def test_experiments_run_at_once_or_from_the_queue(study):
    git("config", "user.name", "test", cwd=study)
    git("config", "user.email", "test@localhost", cwd=study)
    setting = "defaults.lda.shrinkage"
    dvc("exp", "run", "--name", "now", "-S", f"{setting}=[1]", cwd=study)
    dvc("exp", "run", "--name", "later", "-S", f"{setting}=[0.001]", "--queue", "-C", "src", cwd=study)
    dvc("exp", "run", "--run-all", cwd=study)
    shown = json.loads(dvc("exp", "show", "--json", cwd=study))[1]["experiments"]
    found = {}
    for experiment in shown:
        data = experiment["revs"][0]["data"]
        shrinkage = data["params"]["params.yaml"]["data"]["defaults"]["lda"]["shrinkage"]
        scores = data["metrics"]["results/demo/metrics.json"]["data"]["lda"]["demo"]["patient_kfold"]
        found[experiment["name"]] = (shrinkage, scores["auc"])
    assert (found["now"][0], found["later"][0]) == ([1], [0.001])
    assert found["now"][1] != found["later"][1]


def test_plan_counts_what_is_left_and_asks_on_a_cpu(study):
    edit_params(study, models=TINY["models"] | {"svm": {"kind": "svm", "input": "ch"}})
    listed = [
        line.split("\t")[:2] for line in succeed(histobench("plan", "--runs", cwd=study)).stdout.splitlines()
    ]
    assert listed == [["done", "net"]] * 2 + [["done", "lda"]] * 2 + [["to do", "svm"]] * 2
    declined = histobench("plan", "--ask", cwd=study, input="n\n")
    assert declined.returncode == 1
    total = next(line.split() for line in declined.stdout.splitlines() if "total" in line)
    assert total[:3] == ["total", "6", "4"]
    succeed(histobench("plan", "--ask", cwd=study, input="y\n"))
