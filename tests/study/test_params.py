import pytest

from histobench.core.errors import InputError
from histobench.study.params_file import load_params
from tests.helpers import ROOT, stage
from tests.studies import copy_study, fails_clearly

DEMO = (ROOT / "params.yaml").read_text()


def load_edited(tmp_path, old, new):
    assert old in DEMO
    (tmp_path / "params.yaml").write_text(DEMO.replace(old, new, 1))
    return load_params(tmp_path / "params.yaml")


@pytest.mark.parametrize("study", [".", "studies/sample", "studies/paper"])
def test_every_study_has_the_21_models(study):
    inputs = ("ch", "cl", "i", "df", "dc")
    expected = {"cnet", *(f"{kind}_{name}" for kind in ("model1", "model2", "lda", "svm") for name in inputs)}
    assert expected <= set(load_params(ROOT / study / "params.yaml").models)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "add, learning_rate",
            "add, learning_rat",
            "'models.model1_ch.learning_rat'; did you mean 'learning_rate'",
        ),
        ("    filters:", "    filter:", "'defaults.residual.filter'; did you mean 'filters'"),
        ("  folds: 3", "  Folds: 3", "'split.Folds'; did you mean 'folds'"),
        ("  folds: 3", "  folds: 1", "split.folds: Input should be greater"),
        ("  folds: 3", "  folds: 3\n  folds: 4", "duplicate key"),
        ("  folds: 3\n", "", "'split.folds' is missing"),
        ("  residual:", "  resnet:", "defaults.resnet"),
        ("kind: lda, input: ch", "kind: lda, input: hc", "'hc' is not one of"),
        ("kind: lda, input: ch", "kind: lda, input: ch, tasks: []", "at least 1 item"),
        ("kind: lda, input: ch", "kind: lda, input: ch, tasks: [demo, demo]", "'demo' is used twice"),
        ("kind: lda, input: ch", "kind: forest, input: ch", "kind 'forest' is not one of"),
        ("negative: benign", "negative: malignant", "one class, 'malignant', twice"),
        ("negative: benign", "classes: [a, b]", "`classes`, or both"),
        ("spectrum: largest", "spectrum: top", "features.spectrum"),
        ("spectrum: largest", "image_size: 32", "features: 'image_size' is not one of"),
        ("inputs: {}", "inputs: {x: {kind: ch, stain: blue}}", "inputs.x.stain"),
        ("  lda_ch:", "  lda.ch:", "lda.ch"),
        ("dataset: demo", "dataset: other", "'other' is not one of demo"),
        ("own_models: {}", "own_models:", "write {} for none"),
        ("own_predictions: {}", "own_predictions: {cnet: a.csv}", "'cnet' is used twice"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=r"params\.yaml: ") as error:
        load_edited(tmp_path, old, new)
    assert message in str(error.value)


def test_a_rate_as_dvc_writes_it_is_a_number(tmp_path):
    assert (
        load_edited(tmp_path, "add, learning_rate: 0.001", "add, learning_rate: 1e-05")
        .models["model1_ch"]
        .learning_rate
        == 1e-5
    )


def test_a_task_with_one_class_gets_one_clear_error(prepared, tmp_path):
    copy_study(
        prepared, tmp_path, tasks={"demo": {"dataset": "demo", "positive": "malignant", "negative": "x"}}
    )
    fails_clearly(stage("split", "patient_kfold", cwd=tmp_path), "task 'demo' needs the class 'x'")


@pytest.mark.parametrize("study", sorted(ROOT.glob("studies/*/")), ids=lambda study: study.name)
def test_every_study_shares_the_one_pipeline(study):
    assert (study / "dvc.yaml").read_text() == (ROOT / "dvc.yaml").read_text()
    assert load_params(study / "params.yaml").study.name == study.name
