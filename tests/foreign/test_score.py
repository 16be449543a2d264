"""`histobench score`, against scikit-learn and known answers."""

import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from histobench.core.formats import MANIFEST_COLUMNS
from histobench.scoring.intervals import score_predictions
from tests.helpers import histobench, run
from tests.studies import fails_clearly
from tests.tables.users import WORDS, as_json, invoke, model_outputs, refusal, save

OUT = model_outputs()
NAME, PLAIN, CASE, LABEL, LOGIT, P, HARD = (OUT[column] for column in OUT)
PETS = np.array(["cat", "dog"])


def counts(label, predicted):
    tn, fp, fn, tp = metrics.confusion_matrix(label, predicted, labels=[0, 1]).ravel()
    return {"tp": tp, "fn": fn, "fp": fp, "tn": tn}


def notes(result):
    return " ".join(result["notes"])


@pytest.fixture
def file(tmp_path):
    return lambda table, name="p.csv", **options: save(tmp_path / name, table, **options)


def test_json_maps_each_metric_to_value_low_and_high(file):
    result = as_json("score", file({"filename": NAME, "prob": P}))
    expected = {
        "accuracy": metrics.accuracy_score(LABEL, HARD),
        "balanced_accuracy": metrics.balanced_accuracy_score(LABEL, HARD),
        "precision": metrics.precision_score(LABEL, HARD),
        "npv": metrics.precision_score(LABEL, HARD, pos_label=0),
        "recall": metrics.recall_score(LABEL, HARD),
        "specificity": metrics.recall_score(LABEL, HARD, pos_label=0),
        "f1": metrics.f1_score(LABEL, HARD),
        "mcc": metrics.matthews_corrcoef(LABEL, HARD),
        "auc": metrics.roc_auc_score(LABEL, P),
        "patient_recognition_rate": (LABEL == HARD).groupby(CASE).mean().mean(),
    }
    for metric, value in expected.items():
        assert list(result[metric]) == ["value", "low", "high"]
        assert result[metric]["low"] < result[metric]["value"] < result[metric]["high"]
        assert result[metric]["value"] == pytest.approx(value, abs=1e-6)
    assert result["brier"]["value"] == pytest.approx(metrics.brier_score_loss(LABEL, P), abs=1e-6)
    assert (result["images"], result["groups"], result["unit"]) == (240, 24, "patient")


def test_intervals_are_over_cases(file):
    wrong = np.where(CASE < 4, 1 - LABEL, LABEL)  # whole cases
    by_case = as_json("score", file({"image": NAME, "pred": wrong}))
    by_image = as_json("score", file({"image": PLAIN, "label": LABEL, "pred": wrong}))
    widths = [each["accuracy"]["high"] - each["accuracy"]["low"] for each in (by_case, by_image)]
    assert widths[0] > 2.5 * widths[1]
    assert by_image["unit"] is None and "No patient is known" in notes(by_image)


DUMPS = {
    "labels and probability": {"filename": NAME, "y_true": LABEL, "y_pred": HARD, "y_prob": P},
    "y_pred as probability": {"filename": NAME, "y_true": LABEL, "y_pred": P},
    "a column per class": {"image": NAME, "prob_benign": 1 - P, "prob_malignant": P},
    "the negative class alone": {"image": NAME, "P(benign)": 1 - P},
    "one logit": {"image": NAME, "logit": LOGIT},
    "two logits": {"image": NAME, "logits_0": 20 - LOGIT * P, "logits_1": 20 + LOGIT * (1 - P)},
    "log softmax": {"image": NAME, "log_prob_0": np.log1p(-P), "log_prob_1": np.log(P)},
    "unnamed outputs": {"image": NAME, 0: 1 - P, 1: P},
    "one unnamed output": {"image": NAME, 0: P},
    "Windows paths": {"path": "C:\\My data\\test\\" + NAME.str.lower(), "prob_positive": P},
    "no extension": {"id": NAME.str.removesuffix(".png"), "Predicted Label": WORDS[HARD], "score": LOGIT},
    "1 is benign": {"image": NAME, "label": 1 - LABEL, "prob": 1 - P},
    "codes 1 and 2": {"image": NAME, "label": LABEL + 1, "prob": P},
    "score of the other class": {"image": NAME, "pred": WORDS[HARD], "prob": 1 - P},
    "tensors": {"image": NAME, "target": LABEL.map("tensor({})".format), "pred": P.map("[{}]".format)},
    "own columns": {"tile": PLAIN, "Patient ID": CASE, "diagnosis": WORDS[LABEL], "probability": P},
    "booleans": {"tile": PLAIN, "patient": CASE, "label": LABEL > 0, "pred": HARD * 1.0, "score": P},
    "codes, and a class by name": {
        "tile": PLAIN,
        "case": CASE,
        "y": LABEL,
        "pred": HARD,
        "Prob_Benign": 1 - P,
    },
    "one-hot truth": {"image": NAME, "benign": 1 - LABEL, "malignant": LABEL, "prob": P},
    "names by folder": {"path": CASE.astype(str) + "/" + (OUT.index % 10).astype(str) + ".png"}
    | {"case": CASE, "y": LABEL, "p": P},
}


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("dump", DUMPS)
def test_dumps_as_researchers_save_them(file, dump, index):
    result = as_json("score", file(DUMPS[dump], index=index))
    assert result["counts"] == counts(LABEL, HARD)
    assert result["auc"]["value"] == pytest.approx(metrics.roc_auc_score(LABEL, P), abs=1e-6)
    assert (result["groups"], result["left_out"]) == (24, 0)


@pytest.mark.parametrize("column", [{"prob": np.maximum(P, 1 - P)}, {"malignant": LABEL}])
def test_what_is_no_score_gives_no_auc(file, column):
    result = as_json("score", file({"image": NAME, "pred": HARD} | column))
    assert result["counts"] == counts(LABEL, HARD) and result["auc"]["value"] is None


def test_options_name_the_columns(file):
    path = file({"a": OUT.index, "b": PETS[LABEL], "c": CASE, "d": PETS[HARD], "e": LOGIT})
    options = "--image-column a --label-column b --patient-column c --prediction-column d --score-column e"
    result = as_json("score", path, *options.split(), "--positive", "cat")
    assert result["counts"] == counts(1 - LABEL, 1 - HARD) and result["groups"] == 24
    assert result["auc"]["value"] == pytest.approx(metrics.roc_auc_score(LABEL, P), abs=1e-6)


def test_threshold(file):
    path = file({"image": NAME, "pred": HARD, "prob": P})
    assert as_json("score", path, "--threshold", 0.2)["counts"] == counts(LABEL, P > 0.2)
    assert all("off the scale" in refusal("score", path, "--threshold", cut) for cut in ("50", "nan"))


def test_training_rows_are_scored_only_on_request(file):
    test = CASE % 2 == 0
    table = pd.DataFrame({"image": NAME, "pred": HARD, "split": np.where(test, "Test", "train")})
    assert as_json("score", file(table))["counts"] == counts(LABEL[test], HARD[test])
    assert "no test part" in refusal("score", path := file(table[~test]))
    assert as_json("score", path, "--where", "split=train")["counts"] == counts(LABEL[~test], HARD[~test])


def test_folds_pool_their_counts_and_average_their_auc(file):
    result = as_json("score", file({"image": NAME, "fold": CASE % 4 + 1, "prob": P}))
    aucs = [metrics.roc_auc_score(rows["label"], rows["p"]) for _, rows in OUT.groupby(CASE % 4)]
    assert result["counts"] == counts(LABEL, HARD)
    assert result["auc"]["value"] == pytest.approx(np.mean(aucs), abs=1e-6)


@pytest.mark.parametrize("column", ["fold", "seed", "repeat"])
def test_runs_that_share_images_are_averaged(file, column):
    runs = [model_outputs(seed).assign(**{column: seed}) for seed in (1, 2)]
    result = as_json("score", file(pd.concat(runs)[["name", column, "p"]]))
    accuracy = np.mean([metrics.accuracy_score(LABEL, each["hard"]) for each in runs])
    assert (result["images"], result["accuracy"]["value"]) == (240, pytest.approx(accuracy, abs=1e-6))


def test_a_manifest_gives_labels_and_patients(file):
    facts = {"image": PLAIN, "path": "x/" + PLAIN, "label": WORDS[LABEL], "patient": CASE, "group": CASE}
    manifest = file(facts | {"slide": "", "pixel_hash": ""}, "manifest.csv")
    path = file({"file": [*PLAIN[::-1], "other.png"], "prob": [*P[::-1], 1]})
    result = as_json("score", path, "--manifest", manifest)
    assert (result["counts"], result["groups"], result["left_out"]) == (counts(LABEL, HARD), 24, 1)
    assert "not a study's manifest" in refusal("score", path, "--manifest", path)


def test_a_study_s_stored_predictions_score_as_in_the_study(file):
    stored = pd.DataFrame(
        {"task": "t", "protocol": "k", "repeat": 0, "fold": CASE % 2, "seed": 0, "image": NAME}
        | {
            "group": CASE.astype(str),
            "label": 1 - LABEL,
            "predicted": 1 - HARD,
            "score": 1 - P,
            "margin": -LOGIT,
        }
    )
    result, expected = as_json("score", file(stored)), score_predictions(stored, probabilities=True)
    assert {metric: result[metric] for metric in expected["metrics"]} == expected["metrics"]


def test_rows_that_cannot_be_placed_are_named(file):
    result = as_json("score", file({"image": NAME.mask(OUT.index == 3, "cat.png"), "pred": HARD}))
    assert (result["images"], result["left_out"]) == (239, 1)
    assert "(line 5): 'cat.png'" in notes(result)


def test_a_missing_label_is_no_class(file):
    result = as_json("score", file(OWN | {"label": ["NaN", "#REF!", *LABEL[2:]]}))
    assert (result["counts"], result["left_out"]) == (counts(LABEL[2:], HARD[2:]), 2)


def test_repeated_rows_are_named_and_count_once(file):
    result = as_json("score", file(pd.concat([OUT, OUT[2:3]])[["name", "p"]]))
    assert result["counts"] == counts(LABEL, HARD)
    assert f"Repeated rows count once (line 242): '{NAME[2]}'" in notes(result)


def with_row(table, row):
    return pd.concat([pd.DataFrame(table), pd.DataFrame([row], columns=list(table))])


OWN = {"image": PLAIN, "patient": CASE, "label": LABEL, "pred": HARD}
REFUSED = [
    ({"image": NAME, "y_true": LABEL.mask(OUT.index == 3, 1), "pred": HARD}, "conflicting labels on line 5:"),
    (with_row(OWN, ["tile0.png", 0, 1, HARD[0]]), "repeated on lines 2, 242 with conflicting labels"),
    (with_row(OWN, ["tile0.png", 5, 0, HARD[0]]), "repeated on lines 2, 242 with conflicting patients"),
    (with_row({"image": NAME, "p": P}, [f"copy/{NAME[0]}", 0.9]), "lines 2, 242 with different predictions"),
    ({"image": PLAIN, "pred": HARD}, "no label is known for 'tile0.png'"),
    (OWN | {"label": PETS[LABEL]}, "positive class is ambiguous. Give --positive with one of 'cat', 'dog'"),
    (OWN | {"label": LABEL + 1, "pred": HARD + 1}, "positive class is ambiguous"),
    (OWN | {"label": np.where(LABEL, "cancer", "normal")}, "1, or a high score, may stand for either class"),
    ({"image": NAME, "pred": 1 - HARD}, "positive class is ambiguous: if 1"),
    ({"image": NAME, "pred": 1 - HARD, "prob_malignant": P}, "positive class is ambiguous"),
    (OWN | {"label": "cat", "pred": "cat"}, "needs 2 to 100 classes"),
    (OWN | {"label": [*LABEL[:-1], "about 1"]}, "line 241: column 'label' needs one of '0', '1'"),
    (OWN | {"label": [*WORDS[LABEL[:-1]], "malignent"]}, "column 'label' needs one of 'benign'"),
    (with_row(OWN | {"p_0": 1 - P, "p_1": P}, ["Total", 0, 160, 150, 1, 0]), "line 242: column 'label'"),
    (OWN | {"label": P}, "needs 2 to 100 classes"),
    (OWN | {"label": LABEL + 1}, "the labels count from 1, and the predictions from 0"),
    (OWN | {"label": WORDS[LABEL], "pred": [*WORDS[HARD[1:]], "malignent"]}, "line 241: column 'pred' needs"),
    (
        {"image": NAME, "prob_0": P, "prob_1": P, "prob_2": P},
        "are scores of 3 classes, and the labels have 2",
    ),
    ({"image": NAME, "pred": HARD.mask(OUT.index == 3)}, "line 5: column 'pred' needs"),
    ({"image": NAME, "score": LOGIT}, "holds no probabilities"),
    ({"image": NAME, "score": LOGIT, "prob": P}, "may be the score"),
    ({"image": NAME, "pred": HARD, "y_hat": LABEL}, "'pred', 'y_hat' differ"),
    ({"image": NAME, "malignant": LABEL}, "no column holds predictions"),
]


@pytest.mark.parametrize(("table", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_refusals(file, table, cause):
    message = refusal("score", file(table))
    assert "p.csv" in message and cause in message


@pytest.mark.parametrize(
    ("table", "positive", "flipped"),
    [
        ({"image": NAME, "pred": 1 - HARD}, "0", False),
        ({"image": NAME, "prob": 1 - P}, "malignant=0", False),
        ({"image": NAME, "y_true": LABEL, "prob": P}, "Benign", True),
        (OWN | {"label": PETS[LABEL]}, "dog", False),
        (OWN | {"label": PETS[LABEL]}, "cat=0", True),
        (OWN, "0", True),
    ],
)
def test_positive_settles_the_class(file, table, positive, flipped):
    result = as_json("score", file(table), "--positive", positive)
    assert result["counts"] == counts(LABEL ^ flipped, HARD ^ flipped)


def test_two_files_are_paired_by_image(file):
    good = model_outputs(1, skill=2.5)
    first, second = file(good[["name", "p"]], "a.csv"), file(OUT[["name", "p"]][::-1], "b.csv")
    output = as_json("score", first, second)
    (comparison,) = output["comparisons"]
    assert [each["counts"] for each in output["results"]] == [counts(LABEL, t["hard"]) for t in (good, OUT)]
    gain = (good["hard"] == LABEL).mean() - (HARD == LABEL).mean()
    assert comparison["accuracy"]["value"] == pytest.approx(gain, abs=1e-6)
    assert 0 < comparison["accuracy"]["low"] < gain < comparison["accuracy"]["high"]
    assert comparison["verdict"] == "better"
    assert ": worse (Holm" in invoke("score", second, first).stdout


def test_pairing_removes_the_noise_that_two_files_share(file):
    wrong = pd.Series(np.where(CASE < 6, 1 - LABEL, LABEL))
    paths = [file({"image": NAME, "pred": wrong.mask(OUT.index == row, 0)}, f"{row}.csv") for row in (0, 1)]
    output = as_json("score", *paths)
    (comparison,), alone = output["comparisons"], output["results"][0]["accuracy"]
    assert comparison["verdict"] == "within noise"
    assert comparison["accuracy"]["high"] - comparison["accuracy"]["low"] < (alone["high"] - alone["low"]) / 5


def test_models_in_one_file_are_compared_with_holm_s_correction(file):
    table = pd.concat([model_outputs(seed, 1 + seed / 2).assign(model=seed) for seed in range(3)])
    comparisons = as_json("score", file(table[["name", "model", "p"]]))["comparisons"]
    least = min(comparisons, key=lambda each: each["p_holm"])
    assert len(comparisons) == 3
    assert least["p_holm"] == pytest.approx(3 * least["balanced_accuracy"]["p"], abs=3e-6)


def test_only_shared_images_are_compared(file):
    table = OUT[["name", "p"]]
    (comparison,) = as_json("score", file(table[:200], "a.csv"), file(table[10:], "b.csv"))["comparisons"]
    assert (comparison["images"], comparison["accuracy"]["value"]) == (190, 0)
    assert "10 of the first and 40 of the second" in notes(comparison)
    assert "share no image" in refusal("score", file(table[:99], "a.csv"), file(table[99:], "b.csv"))


def test_files_that_disagree_on_a_label_are_not_compared(file):
    other = OWN | {"label": LABEL.mask(OUT.index == 3, 1)}
    assert "conflicting labels" in refusal("score", file(OWN, "a.csv"), file(other, "b.csv"))


def test_text_stays_text(file):
    table = OWN | {"model": "\x1b[2J=1+1", "label": np.where(LABEL, "[red]<b>&_%", "\x1b[1mno")}
    text = invoke("score", file(table), "--positive", "[red]<b>&_%=1").stdout
    assert "[red]<b>&_%" in text and "=1+1" in text and "\x1b" not in text


def test_real_file_of_mixed_data_sets(shared):
    result = as_json("score", shared / "data/user-files/predictions-mixed-datasets.csv")
    assert result["counts"] == {"tp": 143, "fn": 1, "fp": 9, "tn": 50}
    assert result["left_out"] == 157 and "Mammograms" in notes(result)


def test_real_file_of_votes(shared):
    path = shared / "data/user-files/predictions-patch-votes.csv"
    result, votes = as_json("score", path), pd.read_csv(path)
    label = votes["Img. name"].str.startswith("SOB_M")
    assert result["counts"] == counts(label, votes["Malignant"] > votes["Benign"])
    assert result["images"] == 2904 and "Ties: 23 " in notes(result) and "brier" not in result


def test_exit_codes_and_imports(file):
    path = file({"image": NAME, "pred": HARD})
    result = run(
        sys.executable, "-X", "importtime", "-c", "from histobench.cli import main; main()", "score", path
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert result.returncode == 0 and "balanced_accuracy" in result.stdout
    assert "pandas" in imported and imported.isdisjoint(["keras", "tensorflow", "jax", "sklearn", "numba"])
    fails_clearly(histobench("score", path.with_name("absent.csv")), "absent.csv")
    fails_clearly(histobench("score", path, "--score-column", "x"), "has no column 'x'")


def test_three_classes_get_remedies_that_work(file):
    kinds = pd.Series(np.array(["cat", "dog", "eel"])[CASE % 3])
    images = {"image": PLAIN, "path": PLAIN, "label": kinds, "patient": CASE, "group": CASE}
    manifest = ["--manifest", file(pd.DataFrame(images).reindex(columns=MANIFEST_COLUMNS), "manifest.csv")]
    answers = pd.DataFrame({"image": PLAIN, "predicted": kinds})
    assert as_json("score", file(answers), *manifest)["classes"] == ["cat", "dog", "eel"]
    tasks = file(pd.concat(answers[kinds != kind].assign(task=f"no_{kind}") for kind in ("eel", "dog")))
    for chosen in ([], ["--positive", "dog"]):
        assert "--where 'task=no_eel'" in refusal("score", tasks, *manifest, *chosen)
    assert as_json("score", tasks, *manifest, "--where", "task=no_eel", "--positive", "dog")["images"] == 160
