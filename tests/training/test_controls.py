import numpy as np
import pandas as pd
import pytest

from histobench.evaluation.controls import score_controls
from histobench.study.params_file import load_params
from histobench.study.results import Results
from histobench.training import controls
from tests.helpers import stage, write_params
from tests.studies import TINY, copy_study, succeed

PROTOCOLS = {
    "image_kfold": {"kind": "kfold", "by": "image", "repeats": 2},
    "patient_kfold": {"kind": "kfold", "by": "patient", "repeats": 2},
}
STUDY = {"protocols": PROTOCOLS, "compute": {"workers": 1}, "controls": {"shuffles": 10}}
MODELS = {"net": TINY["models"]["net"], "lda": {"kind": "lda", "input": "ch", "shrinkage": 0.5}}


def scored(folder):
    succeed(stage("controls", cwd=folder))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return score_controls(load_params())


def generated(folder, patient_effects):
    demo = TINY["generated"]["demo"] | {
        "patients": 20,
        "images_per_patient": 6,
        "patient_effects": patient_effects,
    }
    write_params(folder, **TINY | STUDY | {"generated": {"demo": demo}, "models": MODELS})
    for step in (
        ("generate", "demo"),
        ("ingest", "demo"),
        *(("split", name) for name in PROTOCOLS),
        ("features",),
    ):
        succeed(stage(*step, cwd=folder))
    return folder


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = generated(tmp_path_factory.mktemp("controls"), patient_effects=True)
    return folder, scored(folder)


def test_without_patient_effects_shuffled_labels_and_groups_are_at_chance(tmp_path):
    found = scored(generated(tmp_path, patient_effects=False))
    for protocol in PROTOCOLS:
        shuffled = found.find("shuffled", "demo", protocol)
        assert shuffled.chance == pytest.approx(0.5, abs=0.03)
        assert shuffled.balanced_accuracy.low < 0.5 < shuffled.balanced_accuracy.high
        assert shuffled.balanced_accuracy.value == pytest.approx(0.5, abs=0.06)
    assert not found.find("group", "demo").above_chance
    assert found.find("colour", "demo", "patient_kfold").above_chance  # the classes do differ


def test_with_patient_effects_only_the_image_split_learns_shuffled_labels(study):
    _, found = study
    by_image, by_patient = (found.find("shuffled", "demo", protocol) for protocol in PROTOCOLS)
    assert by_image.above_chance
    assert not by_patient.above_chance
    assert (by_image.model, by_image.repeats, by_image.runs, by_image.images) == ("lda", 10, 20, 120)
    group = found.find("group", "demo")
    assert group.above_chance
    assert (group.classes, group.chance) == (20, 0.1)
    assert not found.skipped


def test_the_scores_are_those_of_the_stored_predictions(study):
    from sklearn.metrics import balanced_accuracy_score

    folder, found = study
    for control in found.controls:
        rows = pd.read_csv(folder / f"data/controls/{control.kind}.csv")
        rows = rows[rows["protocol"] == (control.protocol or "by_image")]
        expected = balanced_accuracy_score(rows["label"], rows["predicted"])
        assert control.balanced_accuracy.value == pytest.approx(expected, abs=1e-6)


def test_a_shuffle_moves_labels_between_whole_groups(study):
    folder, _ = study
    rows = pd.read_csv(folder / "data/controls/shuffled.csv")
    labels = rows.groupby(["protocol", "repeat", "group"])["label"].agg(["nunique", "first"])
    assert (labels["nunique"] == 1).all()
    shuffles = labels["first"].unstack()
    manifest = Results(folder / "results/demo").manifest("demo")
    assert (shuffles.sum(axis=1) == manifest.query("label == 'malignant'")["group"].nunique()).all()
    assert len(shuffles.loc["image_kfold"].drop_duplicates()) == 10


def test_finished_runs_are_reused(study):
    assert "0 runs trained" in succeed(stage("controls", cwd=study[0])).stdout


@pytest.mark.parametrize(
    ("groups", "kinds", "reason"),
    [
        ([None], {"colour"}, "no group is known"),
        (["a", "b", "c"], {"colour", "group"}, "a group holds several classes"),
    ],
)
def test_a_control_that_cannot_run_says_why(prepared, tmp_path, groups, kinds, reason):
    copy_study(prepared, tmp_path, compute={"workers": 1}, models={"net": MODELS["net"]})
    file = Results(tmp_path / "results/demo").manifest_file("demo")
    pd.read_csv(file, dtype=str).assign(group=np.resize(groups, 48)).to_csv(file, index=False)
    found = scored(tmp_path)
    assert {control.kind for control in found.controls} == kinds
    assert {skipped.reason for skipped in found.skipped} == {reason}


def test_a_large_study_is_thinned(study, monkeypatch):
    monkeypatch.chdir(study[0])
    monkeypatch.setattr(controls, "TRAINING_IMAGES", {"colour": 40, "shuffled": 30})
    for name, limit in {
        "COLOUR_IMAGES": 100,
        "SHUFFLED_IMAGES": 100,
        "GROUP_IMAGES": 20,
        "MAX_GROUPS": 5,
    }.items():
        monkeypatch.setattr(controls, name, limit)
    (subject,) = controls._subjects(load_params())
    for plan, runs, limit in (
        (controls._colour, 2, 40),
        (controls._shuffled, 10, 30),
        (controls._group, 3, 20),
    ):
        for _, jobs in plan(subject):
            assert len(jobs) == runs
            assert all(sum(map(len, job.parts.values())) - len(job.parts["test"]) <= limit for job in jobs)


def test_chance_is_what_the_true_class_alone_tells():
    true = np.array([0, 0, 0, 0, 1, 1, 1, 1])
    assert controls.from_class_alone(true, 1 - true) == 1
    assert controls.from_class_alone(true, np.arange(8) % 2) == 0.5
    assert controls.from_class_alone(true, np.array([0, 0, 0, 2, 0, 2, 2, 2])) == 0.75
