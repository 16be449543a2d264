"""`histobench.score` and `histobench.check_split`, as a notebook calls them."""

import doctest
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import histobench
from histobench.core.errors import InputError
from tests.helpers import ROOT
from tests.tables.users import WORDS, as_json, invoke, model_outputs, save

OUT = model_outputs()
LABEL, HARD, P, CASE = (OUT[column] for column in ("label", "hard", "p", "case"))
BOTH = np.stack([1 - P, P], axis=1)
AUC = pytest.approx(metrics.roc_auc_score(LABEL, P), abs=1e-6)


@pytest.mark.parametrize(
    "arguments",
    [
        (LABEL, HARD, P, CASE),
        (LABEL.tolist(), HARD.tolist(), BOTH.tolist(), CASE.tolist()),
        (LABEL > 0, HARD * 1.0, P.to_numpy()[:, None], CASE.astype("category")),
        (WORDS[LABEL], WORDS[HARD], pd.DataFrame({"malignant": P, "benign": 1 - P}), CASE.astype(str)),
        (LABEL + 1, HARD + 1, OUT["logit"], CASE),
        (2 * LABEL - 1, None, BOTH, CASE),
        (np.where(LABEL, "cancer", "normal"), None, BOTH[:, ::-1], CASE),
        (np.where(LABEL, "cancer", "normal"), None, P, CASE),
        (np.where(LABEL, "lusc", "luad"), HARD, P, CASE),
        (LABEL, P, None, CASE),
    ],
)
def test_two_classes_in_any_container(arguments):
    result = histobench.score(*arguments)
    assert result["confusion"] == metrics.confusion_matrix(LABEL, HARD).tolist()
    assert (result["auc"]["value"], result["groups"]) == (AUC, 24)
    assert result["accuracy"]["low"] < metrics.accuracy_score(LABEL, HARD) < result["accuracy"]["high"]


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11))), st.sampled_from(["{}", "grade {}"]))
def test_any_classes_equal_scikit_learn(pairs, form):
    labels, predicted = (
        [form.format(code) for code in each] for each in zip((0, 0), (1, 1), *pairs, strict=True)
    )
    result = histobench.score(labels, predicted)
    assert (
        result["confusion"] == metrics.confusion_matrix(labels, predicted, labels=result["classes"]).tolist()
    )
    assert result["macro_f1"]["value"] == pytest.approx(
        metrics.f1_score(labels, predicted, average="macro"), abs=1e-6
    )


def test_signs_and_comparisons_tell_classes_apart():
    names = ["0", "1+", "<50%", ">50%", "HER2+", "HER2-"]
    assert histobench.score(names, [name.lower() for name in names])["confusion"] == np.eye(6).tolist()


def test_scores_are_used_whatever_was_predicted():
    result = histobench.score(LABEL, 1 - HARD, P)
    assert result["auc"]["value"] == AUC and "does not rise" in " ".join(result["notes"])


def test_columns_of_scores_are_in_sorted_order_or_as_given():
    names, label = np.array(["B", "a", "c"]), CASE % 3
    stated = np.random.default_rng(0).dirichlet([1, 1, 1], 240) * 0.8 + 0.2 * np.eye(3)[label]
    expected = pytest.approx(metrics.roc_auc_score(names[label], stated, multi_class="ovr"), abs=1e-6)
    assert histobench.score(names[label], scores=stated)["auc"]["value"] == expected
    assert (
        histobench.score(names[label], scores=stated[:, ::-1], classes=names[::-1])["auc"]["value"]
        == expected
    )


def test_a_result_is_the_command_s_json_and_prints_as_its_table(tmp_path):
    table = OUT[["name", "p"]]
    path = save(tmp_path / "p.csv", table)
    result = histobench.score(path)
    assert json.loads(json.dumps(result)) == result == as_json("score", path)
    assert f"{result}\n" == invoke("score", path).stdout
    for same in (histobench.score(table), histobench.score(table.set_index("name"))):
        assert (same["accuracy"], same["auc"]) == (result["accuracy"], result["auc"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0, 1], [0]), "labels 2, predicted 1"),
        (([], []), "labels 0"),
        (([0, 1],), "need predicted or scores"),
        ((["a", np.nan], ["a", "b"]), "labels: the value at position 1 is missing"),
        (([0, 1], [0, 1], None, ["p", None]), "groups: the value at position 1"),
        (([0, 1], [0, 1], [0.1, np.inf]), "scores: the value at position 1"),
        (([0, 1], [0, 1], ["x", "y"]), "scores: needs numbers"),
        ((LABEL, BOTH), "belongs in scores"),
        ((CASE % 3, None, BOTH), "has 2 columns"),
        ((LABEL.sample(frac=1, random_state=0), HARD[::-1]), "same index in different orders"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(InputError, match=cause):
        histobench.score(*arguments)


def test_a_split_in_any_container(tmp_path):
    table = pd.DataFrame(
        {"image": list("abcd"), "patient": [7, 1, 7.0, 2], "split": ["train"] * 2 + ["test"] * 2}
    )
    path = save(tmp_path / "s.csv", table)
    result = histobench.check_split(table)
    assert result["shared_cases"] == 1 and f"{result}\n" == invoke("check-split", path).stdout
    assert (
        result
        == histobench.check_split(str(path))
        == histobench.check_split([path])
        == as_json("check-split", path)
    )
    assert histobench.check_split(train=table[:2], test=table[2:]) == result
    train, test = OUT["name"][:15], OUT["name"][15:]
    for found in (
        histobench.check_split(train=train, test=test.to_numpy()),
        histobench.check_split({"one": set(train), "other": tuple(test)}),
        histobench.check_split(list(train), list(test)),
    ):
        assert (found["shared_images"], found["shared_slides"], found["shared_cases"]) == (0, 2, 1)
    with pytest.raises(TypeError, match="patient_col"):
        histobench.check_split(table, patient_col="patient")
    with pytest.raises(InputError, match="in one part"):
        histobench.check_split(train=train, test=[])


def test_the_guide_shows_real_output(monkeypatch):
    monkeypatch.chdir(ROOT)
    guide = (ROOT / "docs/python.md").read_text(encoding="utf-8").replace("```", "\n")
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(guide, {}, "guide", None, 0))
    assert outcome.attempted and not outcome.failed
