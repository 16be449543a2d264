"""`histobench score` on more than two classes, and on what CLAM and slideflow write."""

import numpy as np
import pandas as pd
import polars
import pytest
from scipy.special import softmax
from sklearn import metrics

from histobench.foreign.predictions import files
from tests.tables.users import as_json, invoke, model_outputs, refusal, save

CASE = np.repeat(np.arange(24), 10)
LABEL = CASE % 4
LOGITS = np.random.default_rng(0).normal(2 * np.eye(4)[LABEL])
P = softmax(LOGITS, axis=1)
HARD = P.argmax(axis=1)
TREES = np.array(["ash", "elm", "oak", "yew"])
ROWS = {"image": [f"{row}.png" for row in range(240)], "patient": CASE}
SUBTYPES = np.array(["B_A", "M_DC", "B_F", "M_LC"])
BREAKHIS = [f"SOB_{SUBTYPES[case % 4]}-14-{case}-100-{row:03}.png" for row, case in enumerate(CASE)]
TITLES = np.array(["adenosis", "Ductal_Carcinoma", "fibroadenoma", "lobular carcinoma"])


def columns(prefix, values, names=None):
    return {
        f"{prefix}{name}": each for name, each in zip(names or range(values.shape[1]), values.T, strict=True)
    }


@pytest.fixture
def file(tmp_path):
    return lambda table, name="p.csv": save(tmp_path / name, table)


DUMPS = {
    "codes": ROWS | {"Y": LABEL * 1.0, "Y_hat": HARD * 1.0} | columns("p_", P),
    "names": ROWS | {"label": TREES[LABEL]} | columns("prob_", P[:, ::-1], list(TREES[::-1])),
    "names and alphabetical codes": ROWS | {"label": TREES[LABEL], "pred": HARD} | columns("", P),
    "codes in another order": ROWS | {"label": TREES[LABEL], "y": 3 - LABEL} | columns("p", P[:, ::-1]),
    "labels from 1": ROWS | {"label": LABEL + 1} | columns("prob_", P),
    "codes, and columns by name": ROWS | {"y": LABEL, "pred": HARD} | columns("prob_", P, list(TREES)),
    "logits": ROWS | {"label": LABEL} | columns("logit_", LOGITS),
    "both": ROWS
    | {"label": LABEL}
    | columns("logit_", LOGITS)
    | columns("prob_", P.round(2))
    | {"pred": HARD},
    "subtypes by name": {"image": BREAKHIS, "pred": TITLES[HARD]} | columns("p_", P, ["A", "DC", "F", "LC"]),
    "subtypes by code": {"image": BREAKHIS, "label": LABEL, "pred": HARD} | columns("p_", P),
}


@pytest.mark.parametrize("dump", DUMPS)
def test_many_classes_equal_scikit_learn(file, dump):
    result = as_json("score", file(DUMPS[dump]))
    assert result["confusion"] == metrics.confusion_matrix(LABEL, HARD).tolist()
    expected = {
        "macro_f1": metrics.f1_score(LABEL, HARD, average="macro"),
        "mcc": metrics.matthews_corrcoef(LABEL, HARD),
        "auc": metrics.roc_auc_score(LABEL, P, multi_class="ovr"),
    }
    assert {metric: result[metric]["value"] for metric in expected} == pytest.approx(expected, abs=1e-6)
    recalls = [each["recall"]["value"] for each in result["per_class"].values()]
    assert recalls == pytest.approx(metrics.recall_score(LABEL, HARD, average=None), abs=1e-6)
    assert (result["groups"], result["positive"], result["counts"]) == (24, None, None)


def test_codes_that_are_not_alphabetical_need_the_classes(file):
    path = file(ROWS | {"label": TREES[LABEL], "pred": 3 - HARD})
    assert "order of their codes with --classes" in refusal("score", path)
    result = as_json("score", path, "--classes", "yew, oak, elm, ash")
    assert result["confusion"] == metrics.confusion_matrix(3 - LABEL, 3 - HARD).tolist()
    assert "none is positive" in refusal("score", path, "--positive", "oak")


@pytest.mark.parametrize("names", [list("0123"), TREES.tolist()])
def test_a_class_that_only_the_outputs_have(file, names):
    table = pd.DataFrame(ROWS | {"label": np.array(names)[LABEL]} | columns("p_", P, names))[LABEL < 2]
    result = as_json("score", file(table))
    assert result["confusion"] == metrics.confusion_matrix(LABEL[LABEL < 2], HARD[LABEL < 2]).tolist()
    assert f"No image is labelled {names[2]!r}, {names[3]!r}." in result["notes"]


def test_many_classes_are_printed_and_compared(file):
    first = file(DUMPS["names"], "a.csv")
    second = file(ROWS | {"label": TREES[LABEL], "pred": TREES[np.roll(HARD, 5)]}, "b.csv")
    assert as_json("score", first, second)["comparisons"][0]["verdict"] == "better"
    printed = [line.split() for line in invoke("score", first).stdout.splitlines()]
    assert ["oak", *map(str, metrics.confusion_matrix(LABEL, HARD)[2])] in printed


OUT = model_outputs()
SLIDES = [f"TCGA-ZZ-{9000 + case}-01Z-00-DX{row % 10}" for row, case in enumerate(OUT["case"])]
CLAM = pd.DataFrame(
    {
        "slide_id": SLIDES,
        "Y": OUT["label"] * 1.0,
        "Y_hat": OUT["hard"] * 1.0,
        "p_0": 1 - OUT["p"],
        "p_1": OUT["p"],
    }
)
MATRIX = metrics.confusion_matrix(OUT["label"], OUT["hard"]).tolist()


def test_clam_s_folds_are_one_model(file, tmp_path):
    folds = [file(rows, f"a/fold_{fold}.csv") for fold, rows in CLAM.groupby(OUT["case"] % 4)]
    summary = file({"folds": range(4), "test_auc": 0.9}, "a/summary.csv")
    result = as_json("score", *folds, summary)
    assert (result["confusion"], result["groups"], result["unit"], result["item"]) == (
        MATRIX,
        24,
        "patient",
        "slide",
    )
    assert as_json("score", tmp_path / "a") == result
    for fold, rows in CLAM.groupby(OUT["case"] % 3):
        file(rows, f"b/fold_{fold}.csv")
    both = as_json("score", tmp_path / "a", tmp_path / "b")
    assert [each["accuracy"]["value"] for each in both["comparisons"]] == [0]
    assert "Fold 1 lacks the class '0'." in both["results"][1]["notes"]
    file(CLAM[:3].assign(p_1="x"), "a/fold_4.csv")
    assert "line 2 of fold 4" in refusal("score", tmp_path / "a")


@pytest.mark.parametrize("place", [OUT.index, 0])
def test_slideflow_s_tiles(tmp_path, place):
    tiles = pd.DataFrame({"slide": "w" + OUT["case"].astype(str), "loc_x": place, "loc_y": 0})
    tiles = tiles.assign(
        **{"er-y_true": OUT["label"]} | columns("er-y_pred", CLAM[["p_0", "p_1"]].to_numpy())
    )
    tiles = tiles.assign(**{"tree-y_true": LABEL} | columns("tree-y_pred", P))
    polars.DataFrame(tiles.to_dict("list")).write_parquet(path := tmp_path / "tile_predictions.parquet.gzip")
    er, tree = as_json("score", path)["results"]
    assert (er["confusion"], er["images"], er["groups"], er["unit"]) == (MATRIX, 240, 24, "slide")
    assert tree["confusion"] == metrics.confusion_matrix(LABEL, HARD).tolist()
    assert as_json("score", path, "--where", "task=tree") == tree


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (
            {
                "image": OUT["plain"],
                "patient": [f"{c:03}" if r % 3 else f"{c}.0" for r, c in enumerate(CASE)],
            },
            [],
        ),
        ({"image": OUT["plain"], "slide": SLIDES}, []),
        ({"image": [f"patient_{case:03}_node_{row % 5}_{row}.png" for row, case in enumerate(CASE)]}, []),
        ({"image": [f"{case}_idx5_x{row}_y1_class0.png" for row, case in enumerate(CASE)]}, []),
        (
            {"image": [f"b{case}/{row}.png" for row, case in enumerate(CASE)]},
            ["--pattern", r"b(?P<patient>\d+)"],
        ),
        ({"patient": CASE}, []),
    ],
)
def test_patients_are_read_as_in_ingest(file, names, options):
    result = as_json("score", file(names | {"label": OUT["label"], "pred": OUT["hard"]}), *options)
    assert (result["confusion"], result["groups"], result["unit"]) == (MATRIX, 24, "patient")


@pytest.mark.parametrize("fault", ["", ",,,,\n", "slide_id,Y,Y_hat,p_0,p_1\n"])
def test_a_large_file_scores_as_a_small_one(file, monkeypatch, fault):
    path = file(CLAM.assign(slide_id=CLAM["slide_id"].mask(CLAM.index == 230, SLIDES[230] + "\0 ")))
    *head, last = path.read_text().splitlines(keepends=True)
    path.write_text("".join([*head, fault, last]))
    small = as_json("score", path)
    monkeypatch.setattr(files, "_LARGE_BYTES", 0)
    assert as_json("score", path) == small and (small["confusion"], small["groups"]) == (MATRIX, 24)


def test_rows_without_names(file):
    first, second = (
        file({"y_true": OUT["label"], "y_pred": OUT[each]}, f"{each}.csv") for each in ("hard", "p")
    )
    output = as_json("score", first, second)
    assert [each["confusion"] for each in output["results"]] == [MATRIX, MATRIX]
    backwards = file({"y_true": OUT["label"][::-1], "y_pred": OUT["p"][::-1]})
    assert "differ in the order of their rows" in refusal("score", first, backwards)


def test_a_logit_ranks_what_its_probability_rounds(file):
    logit = 9 * OUT["logit"]
    table = {"image": OUT["name"], "prob": (1 / (1 + np.exp(-logit))).round(2), "logit": logit}
    result = as_json("score", file(table))
    assert result["auc"]["value"] == pytest.approx(metrics.roc_auc_score(OUT["label"], logit), abs=1e-6)
    assert result["brier"]["value"] == pytest.approx(
        metrics.brier_score_loss(OUT["label"], table["prob"]), abs=1e-6
    )


@pytest.mark.parametrize("names", [["NORMAL", "FIBROSIS"], ["non-IDC", "IDC"]])
def test_the_class_beside_normal_is_positive(file, names):
    label, predicted = (np.array(names)[OUT[each]] for each in ("label", "hard"))
    result = as_json("score", file({"image": OUT["plain"], "label": label, "predicted": predicted}))
    assert (result["positive"], result["confusion"]) == (names[1], MATRIX)
