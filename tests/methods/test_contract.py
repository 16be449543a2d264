"""What every kind of method promises, networks included."""

from dataclasses import replace

import numpy as np
import pytest

from histobench.core.errors import InputError
from histobench.methods.shared.network import Network
from histobench.methods.shared.settings import Method, OwnFile
from histobench.study.training_params import Training
from histobench.training.fitting import fit_and_test
from histobench.training.job import Job, Part, Run
from histobench.workspace.trained import Stored, load_classifier
from tests.helpers import ROOT

# Whichever of these a kind has keep it small.
SMALL = {
    "learning_rate": 0.01, "epochs": 8, "batch_size": 8, "merge": "add", "filters": 2, "blocks": 1,
    "width": 2, "depths": [1, 1, 1, 1], "dropout": 0, "file": ROOT / "examples" / "own_models.py",
}  # fmt: skip
FUNCTIONS = {"keras": "small_cnn", "sklearn": "logistic"}
ESTIMATORS = [kind for kind in Method.kinds() if not issubclass(Method.named(kind), Network)]


def small(kind, **changes):
    fields = Method.named(kind).model_fields
    keys = {key: value for key, value in SMALL.items() if key in fields}
    if issubclass(Method.named(kind), OwnFile):
        keys["function"] = FUNCTIONS[kind]
    return Method.parse({"kind": kind, "input": "image"} | keys | changes)


def make_job(folder, settings, classes, learnt):
    """Each class is a colour. Training sees only the `learnt` ones."""
    side = 64 if settings.kind == "cnet" else 8
    targets = np.arange(120) % classes
    colours = np.array([[200, 60, 60], [60, 200, 60], [60, 60, 200], [200, 200, 60]])[targets]
    noise = np.random.default_rng(0).integers(-40, 40, (120, side, side, 3))
    np.save(folder / "x.npy", (colours[:, None, None] + noise).astype(np.uint8))
    parts = {}
    for name, rows in zip(("train", "validation", "test"), np.split(np.arange(120), [72, 96]), strict=True):
        rows = rows if name == "test" else rows[np.isin(targets[rows], learnt)]
        parts[name] = Part(rows, targets[rows], rows // 4, file=folder / "x.npy")
    run, training = Run("task", "protocol", 0, 0, 0), Training(seed=0, seeds=1)
    return Job("model", run, settings, training, classes, parts, folder / "work", is_picture=True)


def reloaded(job, fitted, outputs, facts):
    fitted.save(job.model_folder)
    card = {
        "classes": range(job.classes),
        "input_shape": facts["input_shape"],
        "precision": fitted.environment["precision"],
        "probabilities": outputs.probabilities is not None,
    }
    test = job.examples("test")
    return load_classifier(Stored(job.model_folder, card, job.settings))(test.features[test.rows])


def assert_keeps_the_contract(job, learnt):
    fitted, outputs, facts = fit_and_test(job)
    label = job.parts["test"].targets
    known = np.isin(label, learnt)
    assert np.mean(outputs.predicted[known] == label[known]) > 0.9
    assert outputs.margins.shape == (len(label), job.classes)
    assert np.isfinite(outputs.margins).all()
    np.testing.assert_array_equal(outputs.margins.argmax(axis=1), outputs.predicted)
    if outputs.probabilities is not None:
        np.testing.assert_allclose(outputs.probabilities.sum(axis=1), 1, atol=1e-6)
        for probability, margin in zip(outputs.probabilities.T, outputs.margins.T, strict=True):
            assert (np.diff(probability[np.argsort(margin)]) > -1e-6).all()
    again = reloaded(job, fitted, outputs, facts)
    np.testing.assert_array_equal(again.predicted, outputs.predicted)
    np.testing.assert_allclose(again.margins, outputs.margins, rtol=1e-3, atol=1e-3)
    return outputs, facts


@pytest.mark.parametrize("kind", Method.kinds())
def test_a_method_learns_the_classes_it_sees_answers_for_all_and_loads_again(tmp_path, kind):
    settings = small(kind)
    assert settings.title
    assert Method.parse(settings.model_dump(mode="json")) == settings
    _, facts = assert_keeps_the_contract(make_job(tmp_path, settings, 4, [0, 2, 3]), [0, 2, 3])
    assert facts["status"] == "ok"


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize(("classes", "learnt"), [(2, [0, 1]), (3, [0, 2]), (2, [0]), (3, [1])])
def test_an_estimator_keeps_its_columns_whatever_training_lacks(tmp_path, kind, classes, learnt):
    job = make_job(tmp_path, small(kind), classes, learnt)
    outputs, facts = assert_keeps_the_contract(job, learnt)
    assert set(outputs.predicted) == set(learnt)
    assert facts["status"] == ("ok" if len(learnt) > 1 else "one_class")
    assert (outputs.probabilities is not None) == (kind in ("lda", "logistic", "sklearn"))


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_an_estimator_learns_from_both_parts_and_from_no_test_image(tmp_path, kind):
    job = make_job(tmp_path, small(kind), 3, [0, 1, 2])
    train, test = job.parts["train"], job.examples("test")
    kept = train.targets != 1
    job.parts["train"] = train.take(kept)
    before = fit_and_test(job)[1]
    assert 1 in before.predicted
    np.load(train.file, mmap_mode="r+")[test.rows[12:]] = 255
    job.parts["test"] = replace(job.parts["test"], targets=0 * test.targets)
    np.testing.assert_array_equal(fit_and_test(job)[1].margins[:12], before.margins[:12])


def test_margins_rank_images_whose_probabilities_round_to_one(tmp_path):
    outputs = fit_and_test(make_job(tmp_path, small("lda"), 2, [0, 1]))[1]
    assert set(outputs.probabilities[:, 1]) == {0, 1}
    assert len(set(outputs.margins[:, 1])) == 24


def test_an_svm_refuses_too_many_images_before_it_reads_one(tmp_path):
    job = make_job(tmp_path, small("svm"), 2, [0, 1])
    rows = np.arange(100_000)  # far past the file's end
    job.parts["train"] = Part(rows, rows % 2, rows, file=tmp_path / "x.npy")
    with pytest.raises(InputError, match=r"100,024 images.*30,000.*logistic"):
        fit_and_test(job)


OWN_CLASS = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

class Nearest(ClassifierMixin, BaseEstimator):
    def fit(self, x, y):
        self.rows_, self.labels_ = x, y
        return self

    def predict(self, x):
        return self.labels_[np.abs(x[:, None] - self.rows_).sum(axis=2).argmin(axis=1)]

def halve(x):
    return x / 2

def build():
    return make_pipeline(FunctionTransformer(STEP), Nearest())
"""


def own(folder, source):
    (folder / "mine.py").write_text(source)
    return small("sklearn", file=folder / "mine.py", function="build")


def test_an_estimator_class_of_the_users_file_loads_again(tmp_path):
    settings = own(tmp_path, OWN_CLASS.replace("STEP", "halve"))
    assert_keeps_the_contract(make_job(tmp_path, settings, 3, [0, 2]), [0, 2])


@pytest.mark.parametrize(
    ("step", "words"), [("lambda x: x", "top level"), ("__import__('copy').copy", "copy.copy")]
)
def test_a_type_that_cannot_be_loaded_is_named(tmp_path, step, words):
    job = make_job(tmp_path, own(tmp_path, OWN_CLASS.replace("STEP", step)), 2, [0, 1])
    with pytest.raises(InputError, match=words):
        reloaded(job, *fit_and_test(job))


def test_an_own_svm_that_asks_for_pairwise_decisions_still_gives_a_margin_per_class(tmp_path):
    source = "from sklearn.svm import SVC\nbuild = lambda: SVC(decision_function_shape='ovo')"
    assert_keeps_the_contract(make_job(tmp_path, own(tmp_path, source), 3, [0, 1, 2]), [0, 1, 2])
