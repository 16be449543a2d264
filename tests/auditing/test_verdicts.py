"""Each verdict and reading, on one row."""

import pytest

from histobench.auditing.arithmetic.search import find_matrix
from histobench.auditing.reading.names import metric_named
from histobench.auditing.reading.numbers import parse_printed
from tests.auditing.printing import CNET, NAHID, print_row, verdict_of

MATRIX = (424, 16, 9, 166)
COUNTS = {"positives": 440, "negatives": 175}
ROW = print_row(MATRIX, CNET)


@pytest.mark.parametrize(
    ("text", "value", "decimals", "spread"),
    [
        *((text, 95.2, 1, False) for text in [
            "95.2", "95,2", "095.2", "95.2 %", r"95.2\%", "95·2", "**95.2**", "<b>95.2</b>",
            r"$\mathbf{95.2}$", "95.2[^1]",
            "95.2*", "95.2†", "95.2¹", "95.2ᵃ", "95.2a", "95.2^2", "95.2^{1,2}", "95.2<sup>3</sup>",
            "95.2 [12]", "95.2 ↑", "95.2 (+1.3)", "95.2 (93.1-97.0)", "95.2% (40/42)",
        ]),
        *((text, 95.2, 1, True) for text in [
            "95.2 ± 1.1", "95.2±1", "95.2 +/- 1.1", "**95.2** ± 1.1", r"95.2 $\pm$ 1.1", "95.2 (1.1)",
            "95.2 (SD 1.1)", "95.2% ± 1.1%*", "95.2 ± 1.1 (93-97)",
        ]),
        ("\N{MINUS SIGN}0.120", -0.12, 3, False),
        (".95", 0.95, 2, False),
        ("9.52e-01", 0.952, 3, False),
    ],
)  # fmt: skip
def test_printed_numbers(text, value, decimals, spread):
    number = parse_printed(text)
    assert (number.value, number.decimals, number.spread) == (value, decimals, spread)


@pytest.mark.parametrize(
    "text", ["", "n/a", "-", "100/00", ">99", "~95", "90-95", "95₁", "95_{1}", "9 5", "1.2.3"]
)
def test_other_text_is_no_number(text):
    assert parse_printed(text) is None


@pytest.mark.parametrize(
    ("metric", "names"),
    [
        ("accuracy", ["ACC", "Acc. (%) ↑", "Test accuracy", "Accuracy¹", "Accuracy (95% CI)", "Micro F1"]),
        ("recall", ["recall", "Sens.", "TPR/Recall (%)", "Recall(Sensitivity)", "Sensitivity (mean, SD)"]),
        ("f1", ["F1", "F-Measure", "f1_score", "F₁", "$F_1$", "**F1**"]),
        ("macro_f1", ["Macro-F1", "F1 (macro)"]),
        (
            None,
            [
                "AUC",
                "Recall (benign)",
                "Train accuracy",
                "Top-5 accuracy",
                "F2",
                "Weighted accuracy",
                "F1 SD",
            ],
        ),
    ],
)
def test_names(metric, names):
    assert [metric_named(name) for name in names] == [metric] * len(names)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({}, "424, 16, 9, 166 fits, with plain rounding"),
        ({"specificity": "94.85"}, "specificity truncated"),
        ({"precision": "98.00"}, "precision padded with zeros"),
        ({"specificity": "94.85", "fpr": "5.15"}, "fpr 100 minus a printed cell"),
        (print_row(MATRIX[::-1], NAHID), "the other class as positive"),
        ({"precision": "96.01", "f1": "95.96"}, "class-weighted precision and F1"),
        ({"precision": "94.57", "f1": "95.07"}, "macro precision and F1"),
        ({"f1": "0.9714"}, "f1 on a scale of 0 to 1"),
    ],
)
def test_possible_says_which_reading_fits(changes, said):
    verdict = verdict_of(print_row(MATRIX, NAHID) | changes, **COUNTS)
    assert (verdict["verdict"], verdict["suspects"]) == ("possible", [])
    assert said in verdict["reason"]


@pytest.mark.parametrize(
    ("f1", "severity", "fitting"),
    [("97.17", "last digit", "97.14"), ("96.14", "small", "97.14"), ("79.14", "material", "97.14"),
     ("197.14", "material", "97.14"), ("0.9614", "small", "0.9714")],
)  # fmt: skip
@pytest.mark.parametrize("known", [COUNTS, {"test_size": 615}], ids=str)
def test_impossible_gives_the_cell_its_value_and_the_assumptions(f1, severity, fitting, known):
    verdict = verdict_of(ROW | {"f1": f1}, **known)
    assert (verdict["verdict"], verdict["suspects"], verdict["severity"]) == ("impossible", ["f1"], severity)
    assert verdict["explanations"][0]["would_fit"] == {"f1": fitting}
    assert "615 images" in verdict["assumed"] and "not a mean" in verdict["assumed"]


def test_equal_suspects_are_all_named():
    verdict = verdict_of({"specificity": "85.05", "fpr": "15.95"}, max_size=2000)
    assert (verdict["suspects"], len(verdict["explanations"])) == (["specificity", "fpr"], 2)


def test_a_mean_gets_only_the_checks_for_means():
    no_matrix = {"accuracy": "99.11", "recall": "80.11", "specificity": "70.11"}
    assert verdict_of(no_matrix)["verdict"] == "impossible"
    assert verdict_of(no_matrix, mean=True)["verdict"] == "undetermined"
    for changes, suspects in [
        ({"fnr": "12.11"}, ["recall", "fnr"]),
        ({"accuracy": "101.11"}, ["accuracy"]),
        ({"balanced accuracy": "77.11"}, ["recall", "specificity", "balanced accuracy"]),
    ]:
        verdict = verdict_of(no_matrix | changes, mean=True)
        assert (verdict["verdict"], verdict["suspects"]) == ("impossible", suspects)
        assert "a mean" in verdict["assumed"]


def test_an_unstated_size_accuses_no_larger_set(monkeypatch):
    monkeypatch.setattr("histobench.auditing.arithmetic.sizes.DEFAULT_MAX_SIZE", 150)
    find_matrix.cache_clear()
    verdict = verdict_of(ROW)
    find_matrix.cache_clear()
    assert (verdict["verdict"], "a larger one may" in verdict["reason"]) == ("undetermined", True)
    assert verdict_of(ROW, max_size=150)["verdict"] == "impossible"


@pytest.mark.parametrize("metric", CNET)
def test_one_metric_alone_fits_plainly(metric):
    assert verdict_of({metric: "85.05"})["reason"].endswith("with plain rounding")


def test_an_unfinished_search_accuses_nothing(monkeypatch):
    monkeypatch.setattr("histobench.auditing.arithmetic.verdicts.PROOF_WORK", 1)
    monkeypatch.setattr("histobench.auditing.arithmetic.search.GLANCE_WORK", 1)
    find_matrix.cache_clear()
    verdict = verdict_of(ROW | {"mcc": "90.31"}, max_size=3000)
    find_matrix.cache_clear()
    assert (verdict["verdict"], "reached its limit" in verdict["reason"]) == ("undetermined", True)


def test_a_test_set_of_100_000():
    row = print_row((61_234, 3_456, 2_345, 32_965), CNET)
    assert sum(verdict_of(row, test_size=100_000)["matrix"].values()) == 100_000
    assert verdict_of(row | {"f1": "94.11%"}, test_size=100_000)["suspects"] == ["f1"]
