import json
from collections import Counter

import numpy as np
import pytest

from histobench.study.params_file import load_params
from histobench.study.results import Results
from histobench.training.tuning import search_jobs, trial_epochs
from tests.helpers import stage
from tests.studies import copy_study, fails_clearly, succeed


def search(**space):
    return {"net": {"trials": 3, "epochs": 2, "space": space}}


SEARCH = search(learning_rate=[0.01, 0.003, 0.001, 0.0001, 1e30])


@pytest.fixture(scope="module")
def tuned(prepared, tmp_path_factory):
    folder = copy_study(prepared, tmp_path_factory.mktemp("tuned"), tuning=SEARCH)
    succeed(stage("tune", "net", cwd=folder, workers=True))
    return folder


def trials(folder):
    return Results(folder / "results" / "demo").trials("net")


def test_a_search_holds_no_image_or_patient_that_its_run_is_tested_on(tuned, monkeypatch):
    monkeypatch.chdir(tuned)
    results = Results(tuned / "results" / "demo")
    manifest, split = results.manifest("demo"), results.split("patient_kfold")
    jobs = search_jobs(load_params(), "net")
    assert len(jobs) == 2
    for job in jobs:
        tested = split[(split["fold"] == job.run.fold) & (split["part"] == "test")]["image"]
        seen = manifest.loc[np.concatenate([part.rows for part in job.parts.values()])]
        assert len(seen) + len(tested) == len(manifest)
        assert not set(seen["group"]) & set(manifest[manifest["image"].isin(tested)]["group"])


def test_changing_the_test_images_changes_no_trial(prepared, tuned, tmp_path):
    copy_study(prepared, tmp_path, tuning=SEARCH)
    results = Results(tmp_path / "results" / "demo")
    tested = results.split("patient_kfold").query("fold == 0 and part == 'test'")["image"]
    features = np.load(tmp_path / "data/features/ch/demo.npy", mmap_mode="r+")
    features[results.manifest("demo")["image"].isin(tested)] *= -3
    features.flush()
    succeed(stage("tune", "net", cwd=tmp_path))
    before, after = (trials(folder).drop(columns="key") for folder in (tuned, tmp_path))
    assert before.query("fold == 0").equals(after.query("fold == 0"))
    assert not before.query("fold == 1").equals(after.query("fold == 1"))


def test_a_second_search_reads_its_trials_and_the_winners_train(tuned, tmp_path):
    copy_study(tuned, tmp_path, tuning=SEARCH)
    outcomes = {path: path.stat().st_mtime_ns for path in (tmp_path / ".work").rglob("outcome.json")}
    succeed(stage("tune", "net", cwd=tmp_path))
    assert len(outcomes) == 6
    assert all(path.stat().st_mtime_ns == written for path, written in outcomes.items())
    assert trials(tmp_path).equals(trials(tuned))

    succeed(stage("train", "net_tuned", cwd=tmp_path))
    for run in Results(tmp_path / "results" / "demo").facts("net_tuned")["runs"]:
        rows = trials(tuned).query(f"fold == {run['fold']} and status != 'diverged'")
        best = rows.sort_values(["validation_balanced_accuracy", "validation_loss"], ascending=[False, True])
        assert run["chosen"]["learning_rate"] == json.loads(best["settings"].iloc[0])["learning_rate"]


def test_hyperband_gives_the_best_short_trials_more_epochs(prepared, tmp_path):
    hyperband = {"net": {"epochs": 9, "space": {"learning_rate": [10 ** (-k / 3) for k in range(4, 24)]}}}
    copy_study(prepared, tmp_path, tuning=hyperband, compute={"workers": 1})
    succeed(stage("tune", "net", cwd=tmp_path))
    found = trials(tmp_path).query("fold == 0")
    counts, most = Counter(found["epochs"]), trial_epochs(load_params(tmp_path / "params.yaml").tuning["net"])
    assert set(counts) == {1, 3, 9}
    assert counts <= most
    assert counts.total() > most.total() / 2
    shortest = found.query("epochs == 1")
    best = shortest[
        shortest["validation_balanced_accuracy"] == shortest["validation_balanced_accuracy"].max()
    ]
    assert set(best["settings"]) & set(found.query("epochs == 3")["settings"])


@pytest.mark.parametrize(
    ("space", "words"),
    [
        ({"learning_rate": [1e30, 1e31]}, "all 2 tuning trials"),
        ({"dropout": [0.1, 7]}, "tuning.net.space.dropout"),
        ({"momentum": [0.9]}, "'momentum' is not one of"),
    ],
)
def test_a_search_that_cannot_succeed_is_an_error(prepared, tmp_path, space, words):
    fails_clearly(stage("tune", "net", cwd=copy_study(prepared, tmp_path, tuning=search(**space))), words)
