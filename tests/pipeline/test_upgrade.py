"""A study of the first release. tests/workspace/test_trained.py holds its stored models to their answers."""

import json

from ruamel.yaml import YAML

from tests.helpers import histobench
from tests.studies import TINY, dvc, edit_params, git, succeed


def test_its_params_run_and_diff_reads_its_commit(format1_study):
    study = format1_study
    git("init", cwd=study)
    git("add", ".", cwd=study)
    git("commit", "-m", "Results of the first release", cwd=study)
    old = json.loads((study / "results/old/metrics.json").read_text())
    succeed(histobench("init", ".", cwd=study))
    assert "train@cnet" in dvc("stage", "list", "--name-only", cwd=study)
    params = YAML().load(study / "params.yaml")
    del params["models"]["cnet"], params["own_models"]["small"]  # one network shows as much, sooner
    edit_params(study, **{**params, "compute": TINY["compute"], "controls": TINY["controls"]})

    dvc("repro", cwd=study)
    new = json.loads((study / "results/old/metrics.json").read_text())
    assert list(new) == ["net", "lda", "svm", "logistic"]
    assert set(old["lda"]["demo"]["patient_kfold"]) <= set(new["lda"]["demo"]["patient_kfold"])
    said = succeed(histobench("diff", cwd=study)).stdout
    assert "patient_kfold" in said
    assert "not paired" not in said
