"""No accusation rests on an assumption, and what a table says of itself counts."""

import numpy as np
import pytest

from histobench import audit
from histobench.auditing.arithmetic import relations
from histobench.auditing.arithmetic.sizes import Sizes
from histobench.auditing.arithmetic.verdicts import judge_table
from histobench.auditing.reading.hints import hints_of
from histobench.core.errors import InputError
from tests.auditing.printing import USUAL
from tests.auditing.truths import printed_mean, random_folds, row_of, true_tables

THREE_CLASSES = "Model,Accuracy,Precision,Recall,F1\nOurs,81.33,74.21,66.45,69.02\n"
WITH_SPECIFICITY = "Model,Accuracy,Precision,Recall,Specificity,F1\n"
RIGHT = "right,95.83,94.74,92.31,97.53,93.51\n"


def test_true_rows_meet_the_relations():
    """`python -m benchmarks.audit_rates accusations` gives 10,000 their whole verdict."""
    for classes, folds, table in true_tables(500, 4):
        for printed in table:
            for facts in ({}, {"classes": classes, "folds": folds}):
                row = row_of(printed, **facts)
                # With two classes, one test is held to a matrix instead.
                if facts != {"classes": 2, "folds": 1}:
                    assert relations.holds(row, relations.windows_of(row.cells)), (printed, facts)


def test_true_tables_are_not_accused():
    for *_, table in true_tables(25, 3, seed=1):
        assert "impossible" not in [verdict.verdict for verdict in judge_table(list(map(row_of, table)))]


@pytest.mark.parametrize(
    ("options", "verdict", "settled_by"),
    [
        ({"max_size": 200}, "undetermined", "--classes 2 --folds 1"),
        ({"test_size": 150}, "undetermined", "--classes 2"),
        ({"max_size": 200, "classes": 2}, "undetermined", "--folds 1"),
        ({"test_size": 150, "classes": 3}, "undetermined", None),
        ({"test_size": 150, "classes": 2, "folds": 5}, "undetermined", None),
        ({"test_size": 150, "classes": 2}, "impossible", None),
        ({"max_size": 200, "classes": 2, "folds": 1}, "impossible", None),
    ],
    ids=str,
)
def test_an_open_row_names_the_option_that_settles_it(tmp_path, options, verdict, settled_by):
    (tmp_path / "t.csv").write_text(THREE_CLASSES)
    (row,) = audit(tmp_path / "t.csv", **options)
    assert (row["verdict"], row["settled_by"]) == (verdict, settled_by)
    assert not settled_by or f"{settled_by} settles it" in row["reason"]


@pytest.mark.parametrize(
    ("printed", "facts", "would_fit"),
    [
        ({"precision": "80.11", "recall": "90.11", "f1": "98.11"}, {}, {"f1": "at most 84.83"}),
        ({"precision": "80.11", "recall": "90.11", "f1": "30.11"}, {"classes": 5}, {"f1": "at least 70.21"}),
        ({"accuracy": "91.11", "micro f1": "88.11"}, {"classes": 5}, {"accuracy": "at most 88.12"}),
        ({"accuracy": "91.11", "weighted recall": "88.11"}, {"mean": True}, {"accuracy": "at most 88.12"}),
        ({"accuracy": "91.11", "weighted precision": "70.11"}, {"classes": 5}, {"accuracy": "at most 83.74"}),
        ({"macro recall": "91.11", "macro spec": "88.11"}, {"classes": 5}, {"macro recall": "at most 88.12"}),
        ({"accuracy": "61.11", "macro f1": "91.11"}, {"classes": 3}, {"macro f1": "at most 87.04"}),
    ],
)  # fmt: skip
def test_relations_of_any_number_of_classes(printed, facts, would_fit):
    (verdict,) = judge_table([row_of(printed, **{"mean": True} | facts)])
    assert (verdict.verdict, verdict.matrix) == ("impossible", None)
    assert would_fit in [explanation.would_fit for explanation in verdict.explanations]


@pytest.mark.parametrize(("accuracy", "verdict"), [("91.33", "undetermined"), ("91.11", "impossible")])
def test_accuracy_counts_whole_images(accuracy, verdict):
    row = row_of({"accuracy": accuracy}, Sizes(test_size=150), classes=8)
    assert judge_table([row])[0].verdict == verdict


@pytest.mark.parametrize(
    ("rows", "options", "verdict"),
    [
        (RIGHT + "slip,97.50,97.37,94.87,98.77,93.10\n", {}, "impossible"),
        ("slip,97.50,97.37,94.87,98.77,93.10\n", {}, "undetermined"),
        (RIGHT + "folded,97.50,97.37,94.87,98.77,95.70\n", {}, "undetermined"),
        (RIGHT + "slip,97.50,97.37,94.87,98.77,95.70\n", {"test_size": 120}, "impossible"),
        (RIGHT + "subtypes,83.33,78.15,74.62,97.41,75.88\n", {"test_size": 120}, "undetermined"),
        (RIGHT + "eight,83.33,78.15,74.62,97.41,75.88\n", {"test_size": 120}, "undetermined"),
    ],
)
def test_rows_that_fit_are_evidence_for_their_neighbours(audited, rows, options, verdict):
    assert audited(WITH_SPECIFICITY + rows, **options)[-1][1] == verdict


def test_a_caption_states_facts(audited):
    table = WITH_SPECIFICITY + "slip,97.50,97.37,94.87,98.77,93.10\n"
    assert audited("Table 1: Binary classification on the test set\n" + table)[0][1] == "impossible"
    folded = "Table 1: Binary classification in 5-fold cross-validation\n" + table
    assert audited(folded, test_size=120)[0][1] == "undetermined"
    assert audited(folded, test_size=120, folds=1)[0][1] == "impossible"
    assert "TP" not in audited("Table 1: 8 classes\n" + WITH_SPECIFICITY + RIGHT, as_json=False)


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("eight-class results", 8), ("Binary task", 2), ("Binary and 8 classes", None),
        ("Binary and multi-class", None), ("With binary cross-entropy", None), ("Table 3 class sizes", None),
    ],
)  # fmt: skip
def test_classes_in_a_caption(text, classes):
    assert hints_of([text]).classes == classes


@pytest.mark.parametrize(
    ("counts", "verdict", "suspects"),
    [
        ("36,3,2,79", "possible", []),
        ("79,2,3,36", "possible", []),
        ("35,4,1,80", "impossible", ["Recall", "Specificity"]),
        ("35.8,3.2,2,79", "possible", []),
        ("92,8,2,98", "possible", []),
    ],
)
def test_printed_counts(audited, counts, verdict, suspects):
    text = f"Accuracy,Recall,Specificity,TP,FN,FP,TN\n95.83,92.31,97.53,{counts}\n"
    assert audited(text) == [("row 1", verdict, suspects)]


@pytest.mark.parametrize(
    "name",
    ["Δ", "Gain", "diff (B - A)", "ci_low", "Upper", "95% CI", "97.5%", "SD", "Std. error", "p-value", "p"],
)
def test_columns_that_are_no_results(audited, name):
    text = f"Metric,Ours,{name}\nPrecision,94.74,61.00\nRecall,92.31,62.00\nF1,93.51,83.00\n"
    assert audited(text) == [("Ours", "possible", [])]
    assert f"no results: {name}." in audited(text, as_json=False)


@pytest.mark.parametrize("cells", ["+1.00,+2.00,+3.00", "-1.00,2.00,3.00", "1.10,2.10,3.10"])
def test_differences_under_any_name(audited, cells):
    text = f"Model,Precision,Recall,F1\nOurs,94.74,92.31,93.51\nOurs to VGG,{cells}\n"
    assert [row[1] for row in audited(text, classes=2, test_size=120)] == ["possible", "undetermined"]


def test_average_precision_is_an_area_unless_its_neighbours_are_averages(audited):
    assert audited("Average precision,Recall,F1\n50.11,92.31,93.51\n")[0][1] == "possible"
    assert audited("Average precision,Average recall,Average F1\n50.11,92.31,93.51\n")[0][1] == "impossible"


def test_names_with_more_words(audited):
    text = "net,val_acc,val_recall,val_spec,val_acc_ci_low,val_recall_ci_low,odd_prec,odd_rec,odd_f1\n"
    text += "A,95.83,92.31,97.53,91.00,80.00,61.00,62.00,83.00\n"
    assert [row[:2] for row in audited(text)] == [("A val", "possible"), ("A odd", "undetermined")]
    assert audited("net,P,R,F1\nA,61.00,62.00,83.00\n")[0][1] == "impossible"


def test_a_test_size_says_nothing_of_the_training_set(audited):
    text = "Set,Accuracy,Recall,Specificity\nTrain,95.93,96.36,94.86\nTest,95.83,92.31,97.53\n"
    assert [row[1] for row in audited(text, classes=2, test_size=120)] == ["possible", "possible"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"classes": 8, "positives": 20}, "two classes, not 8"),
        ({"mean": True, "folds": 1}, "contradict"),
        ({"fold_sizes": "equal"}, "need the number of folds"),
        ({"fold_sizes": "20,30"}, "as in 20.30"),
        ({"fold_sizes": "20+30,20+30", "folds": 5}, "2 folds are listed, not 5"),
        ({"fold_sizes": "20+30,20+30", "positives": 5}, "have 40 positives"),
        ({"classes": 1}, "--classes"),
    ],
)
def test_options_that_contradict(audited, options, cause):
    with pytest.raises(InputError, match=cause):
        audited(THREE_CLASSES, **options)


def verdicts_of(text, **options):
    return [row["verdict"] for row in audit(text, **options)]


# Of 20, 10, 10, 160, with one class's precision and recall and the macro F1.
UNLIKE = "|Model|Accuracy|Precision|Recall|F1|\n|-|-|-|-|-|\n|A|90.0|66.7|66.7|80.4|\n"


@pytest.mark.parametrize(
    ("above", "below", "verdict"),
    [
        ("Table 1: Precision and recall of tumours, and the macro F1-score.", "", "undetermined"),
        ("Table 1: Results. F1 is macro-averaged.", "", "undetermined"),
        ("", "*Macro average.", "undetermined"),
        ("Table 1: Macro-averaged precision, recall and F1-score.", "", "impossible"),
        ("Table 1: Precision, recall and F1 are macro-averaged.", "", "impossible"),
        ("Table 1: F1 with a weighted loss.", "", "impossible"),
    ],
)
def test_a_caption_may_average_only_some_rates(above, below, verdict):
    far_off = UNLIKE.replace("80.4", "98.4")
    assert verdicts_of(f"{above}\n\n{far_off}\n{below}\n") == [verdict]


def test_an_f1_that_may_be_another_average_is_a_question_unless_the_caption_rules_it_out():
    result = audit(UNLIKE)
    assert result[0]["verdict"] == "undetermined"
    assert "F1 80.4 cannot exceed 66.7" in result.review and "how each was averaged" in result.review
    assert verdicts_of(f"Table 1: Macro-averaged precision, recall and F1.\n\n{UNLIKE}") == ["impossible"]


@pytest.mark.parametrize(
    ("classes", "rates", "f1"),
    [
        (2, "one", "macro"), (2, "one", "weighted"), (2, "macro", "weighted"), (2, "macro", "one"),
        (2, "weighted", "macro"), (8, "macro", "weighted"), (8, "macro", "micro"), (8, "weighted", "macro"),
    ],
)  # fmt: skip
def test_true_rows_whose_f1_is_averaged_in_another_way(classes, rates, f1):
    random = np.random.default_rng(0)
    for _ in range(8):
        (matrix,) = random_folds(random, classes, 1)
        printed = printed_mean([matrix], rates, USUAL) | printed_mean([matrix], f1, ["f1"])
        sizes = Sizes(*matrix.sum(axis=1).tolist()[::-1]) if classes == 2 else Sizes()
        for row in (row_of(printed, mean=True), row_of(printed, sizes, classes=classes, folds=1)):
            assert judge_table([row])[0].verdict != "impossible", printed


def test_an_f1_of_the_rounded_precision_and_recall():
    """Of 424, 16, 9, 166, whose F1 is 97.14."""
    row = "Model Accuracy Precision Recall F1\nA 95.93 98 96 {}\n"
    verdicts = [verdicts_of(row.format(f1), positives=440, negatives=175) for f1 in ("96.99", "96.49")]
    assert verdicts == [["undetermined"], ["impossible"]]


@pytest.mark.parametrize(
    ("table", "classes", "size"),
    [
        ("Model,Accuracy,Precision,Recall,F1\nBenign,94.12,88.89,94.12,91.43\n", 2, 200),
        ("Class,Accuracy,Precision,F1\nADI,81.82,90.00,85.71\nDEB,85.71,80.00,82.76\n", 3, 38),
        ("Model,Accuracy,Precision,Recall,F1\nA,85.00,100.00,0.00,0.00\n", 2, 200),
        ("Model,Avg. accuracy,Weighted recall,Weighted F1\nA,80.4,90.0,90.0\n", None, None),
        ("Model,Level,Accuracy,Recall\nA,Image,90.00,66.67\nA,Patient,88.24,80.00\n", 2, 200),
        ("Model,Accuracy,Recall\nA (patch-level),90.00,66.67\nA (slide-level),88.24,80.00\n", 2, 200),
    ],
    ids=["a class", "classes", "no denominator", "mean over classes", "levels", "levels in names"],
)
def test_true_cells_with_another_meaning_are_not_accused(tmp_path, table, classes, size):
    (tmp_path / "t.csv").write_text(table)
    assert "impossible" not in verdicts_of(tmp_path / "t.csv", classes=classes, test_size=size)


def test_a_row_of_a_class_is_still_checked():
    assert verdicts_of("Class Accuracy Precision Recall F1\nBenign 90.0 88.9 94.1 99.4\n") == ["impossible"]


def test_a_miss_without_a_grade_is_counted_plainly():
    folds = {"folds": 5, "fold_sizes": "stratified", "positives": 38, "negatives": 262}
    assert "Rows: 1 impossible.\n" in str(
        audit("Model Accuracy Recall Specificity\nA 90.0 85.0 95.0\n", **folds)
    )
