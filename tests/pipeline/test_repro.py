import json

import pytest

from tests.helpers import histobench, raw_params, run, stage
from tests.studies import ENVIRONMENT, TINY, dvc, edit_params, git, stages_run, succeed

FIRST = {"keep_weights": "first"}
LDA_RUN = "models/lda/demo/patient_kfold/repeat0-fold0-seed0"


def test_a_second_run_executes_no_stage(study):
    assert stages_run(dvc("repro", cwd=study)) == set()
    assert git("status", "--porcelain", cwd=study) == ""
    assert max(map(len, dvc("metrics", "show", cwd=study).splitlines())) < 200


def test_a_learning_rate_reruns_its_model_and_shows_in_the_diffs(study):
    edit_params(study, models=TINY["models"] | {"net": TINY["models"]["net"] | {"learning_rate": 0.03}})
    assert stages_run(dvc("repro", cwd=study)) == {"train@net", "evaluate", "report"}
    everything = ("--targets", "results/demo/metrics.json")
    (changes,) = json.loads(dvc("metrics", "diff", "--json", *everything, cwd=study)).values()
    assert {key.split(".")[0] for key in changes} == {"net"}
    assert "learning_rate" in succeed(histobench("diff", cwd=study)).stdout


def test_a_clone_that_pulls_runs_nothing(study, tmp_path):
    dvc("remote", "add", "--default", "store", tmp_path / "store", cwd=study)
    git("commit", "--all", "-m", "Add a remote", cwd=study)
    dvc("push", cwd=study)
    git("clone", study, clone := tmp_path / "clone", cwd=tmp_path)
    dvc("pull", cwd=clone)
    assert stages_run(dvc("repro", cwd=clone)) == set()
    for part in ("data/raw/demo", "data/features/ch", "models/net"):
        names = [sorted(path.name for path in (folder / part).rglob("*")) for folder in (study, clone)]
        assert names[0] == names[1] != []
    assert "Every run is done" in succeed(histobench("plan", cwd=clone)).stdout
    for model in ("net", "lda"):  # the clone has no work folder
        assert "0 runs trained" in succeed(stage("train", model, cwd=clone)).stdout


def test_a_users_files_outlive_a_forced_run_which_really_retrains(study):
    edit_params(study, models={"lda": TINY["models"]["lda"]}, training=raw_params()["training"] | FIRST)
    folders = ["data/raw/demo", "data/features", "models/lda", "results/audit", "results/demo/runs/lda"]
    folders += [LDA_RUN.replace("fold0", "fold1"), "results/demo/tables", "results/demo/figures"]
    mine = [study / folder / "my notes.txt" for folder in folders]
    for file in mine:
        file.write_text("mine")
    said = dvc("repro", "--force", cwd=study)
    assert [file.read_text() for file in mine] == ["mine"] * len(mine)
    assert "lda: 2 runs trained, 0 reused" in said
    assert "lda: the re-run gave the same 48 predictions" in said
    assert [path.name for path in (study / LDA_RUN.replace("fold0", "fold1")).iterdir()] == ["my notes.txt"]
    assert (study / LDA_RUN / "model.skops").exists()


@pytest.mark.parametrize("options", [[], ["--single-item", "train"]])
def test_a_name_in_the_params_never_reaches_the_shell(study, options):
    edit_params(study, models={"x;touch RAN;": TINY["models"]["lda"]})
    result = run("dvc", "repro", *options, cwd=study, env=ENVIRONMENT)
    assert result.returncode
    assert "x;touch RAN;" in result.stderr
    assert not (study / "RAN").exists()


def test_experiments_run_at_once_or_from_the_queue(study):
    git("config", "user.name", "test", cwd=study)
    git("config", "user.email", "test@localhost", cwd=study)
    setting = "defaults.lda.shrinkage"
    dvc("exp", "run", "evaluate", "--name", "now", "-S", f"{setting}=[1]", cwd=study)
    dvc("exp", "run", "evaluate", "--name", "later", "-S", f"{setting}=[0.001]", "--queue", cwd=study)
    dvc("exp", "run", "--run-all", cwd=study)
    shown = json.loads(dvc("exp", "show", "--json", cwd=study))[1]["experiments"]
    found = {}
    for experiment in shown:
        data = experiment["revs"][0]["data"]
        shrinkage = data["params"]["params.yaml"]["data"]["defaults"]["lda"]["shrinkage"]
        assert data["metrics"]["results/demo/headline.json"]["data"]
        metrics = git("show", f"{experiment['revs'][0]['rev']}:results/demo/metrics.json", cwd=study)
        scores = json.loads(metrics)["lda"]["demo"]["patient_kfold"]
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
