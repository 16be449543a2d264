import shutil

import pytest

from histobench.study.params_file import load_params
from histobench.study.results import Results
from histobench.workspace.costs import Cost, cost_kind
from histobench.workspace.plan import list_work, summarise
from tests.helpers import histobench
from tests.studies import TINY, copy_study, fails_clearly, succeed


def test_each_pass_shows_its_steps(prepared, tmp_path):
    copy_study(prepared, tmp_path, training={"seed": 0, "seeds": 3}, compute={"workers": 1})
    lines = succeed(histobench("plan", cwd=tmp_path)).stdout.split("\n\n")[1].splitlines()
    trained_on = (Results(tmp_path / "results/demo").split("patient_kfold")["part"] == "train").sum()
    steps = trained_on * TINY["models"]["net"]["epochs"]
    assert "residual steps" in lines[0]
    assert [line.split()[:4] for line in lines[2:]] == [
        ["1", "4", "0", f"{steps}"],
        ["3", "4", "0", f"{2 * steps}"],
    ]


@pytest.mark.parametrize(("workers", "rounds"), [(1, 6), (4, 2), (16, 1)])
def test_a_stage_lasts_until_its_last_worker_is_done(prepared, tmp_path, monkeypatch, workers, rounds):
    sections = {"training": {"seed": 0, "seeds": 3}, "compute": {"workers": workers}}
    monkeypatch.chdir(copy_study(prepared, tmp_path, **sections))
    params = load_params()
    work = [item for item in list_work(params) if item.stage == "net"]
    costs = {cost_kind(work[0].job): Cost(7, 10, 0, 0, "CPU")}
    assert list(summarise(params, work, costs, per_pass=False)["seconds"]) == [7 + 10 * rounds]


def test_stored_results_are_done_only_with_their_models(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(copy_study(trained, tmp_path))
    shutil.rmtree(".work")  # as in a clone, after `dvc pull`
    assert all(item.done for item in list_work(load_params()))
    shutil.rmtree("models/lda")
    assert {item.stage for item in list_work(load_params()) if not item.done} == {"lda"}


def test_outside_a_study_it_says_where_to_run(tmp_path):
    fails_clearly(histobench("plan", cwd=tmp_path), "params.yaml", "study's folder")
