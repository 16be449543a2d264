"""What a table's names mean: metrics, counts, and rows or columns that are no results."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from histobench.auditing.arithmetic.quantities import CLASS_AVERAGES

_METRICS = {
    "accuracy": "accuracy acc accu acuracy accuracyscore accuracyrate classificationaccuracy",
    "balanced_accuracy": "balancedaccuracy balancedacc balacc balaccuracy bacc",
    "precision": "precision prec pre precisionscore ppv positivepredictivevalue",
    "npv": "npv negativepredictivevalue",
    "recall": "recall rec recallscore recallrate sensitivity sens sen sn tpr truepositiverate",
    "specificity": "specificity spec spe spc sp tnr truenegativerate",
    "fpr": "fpr falsepositiverate fallout",
    "fnr": "fnr falsenegativerate missrate",
    "f1": "f1 f1score f1measure fscore fmeasure",
    "mcc": "mcc matthewscorrelationcoefficient matthewscorrelation matthewscorrcoef",
}
_COUNTS = {
    "test_size": "testsize ntest testn testimages testsamples testsetsize",
    "positives": "positives npos npositive npositives",
    "negatives": "negatives nneg nnegative nnegatives",
    "support": "support",
    "tp": "tp truepositives",
    "fn": "fn falsenegatives",
    "fp": "fp falsepositives",
    "tn": "tn truenegatives",
}
_METRIC_OF = {name: metric for metric, names in _METRICS.items() for name in names.split()}
_COUNT_OF = {name: count for count, names in _COUNTS.items() for name in names.split()}

_MEAN_WORDS = {"mean", "average", "avg"}
_FILLERS = {
    "test", "testing", "overall", "value", "in", "percent", "pct", "metric", "metrics", "performance",
    "evaluation", "results", *CLASS_AVERAGES, *_MEAN_WORDS,
}  # fmt: skip
_LETTERS = {"p": "precision", "r": "recall"}
_OTHER_SETS = {"train", "training", "val", "valid", "validation", "dev"}
_LEVELS = {"image", "patch", "tile", "slide", "wsi", "patient", "case"}
_CLASS_TITLES = {"class", "classes", "classname", "label", "category", "subtype", "tissue", "tissuetype"}
_USUAL_CLASSES = {"benign", "malignant", "normal", "tumor", "tumour"}
# What may stand beside a metric's name and leave it a plain result.
_KNOWN_QUALIFIERS = {
    *_OTHER_SETS, *_LEVELS, "holdout", "eval", "external", "internal", "img", "level", "set", "cv", "oof",
    "final",
}  # fmt: skip
_NO_RESULT_WORDS = {
    "δ", "delta", "diff", "difference", "differences", "gain", "improvement", "change", "gap", "ci", "ci95",
    "interval", "pvalue", "pval", "variance", "stderr",
}  # fmt: skip
_LIMIT_WORDS = {
    "low", "lower", "lo", "high", "upper", "hi", "limit", "bound", "p", "se", "sem", "var", "drop",
}  # fmt: skip
_EXTREME_WORDS = {
    "min", "minimum", "max", "maximum", "best", "worst", "range", "median", "target", "total", "sum",
    "n", "support",
}  # fmt: skip
_MOST_QUALIFIERS = 3
_SPREAD_WORDS = {"sd", "std", "stdev", "stddev"}
_NO_VALUE = {"", "na", "nr", "nan", "none", "null", "notreported"}
_INTERVAL = re.compile(r"\d\d\s*%\s*ci\b")
_BESIDE_VALUE = re.compile(r"(?<=\w)\s*[(\[]\s*\d\d\s*%\s*CI\s*[)\]]")  # Ours (95% CI)
_QUANTILE = re.compile(r"(?:2\.5|97\.5|25|50|75) ?%")
# Footnote marks, arrows, and emphasis in Markdown, HTML and LaTeX.
_MARKS = re.compile(
    r"<sup>[^<]*</sup>|\[\^\w+\]|\^(?:\{[^{}]*\}|\\?[\w*]+\^?)|</?(?:b|i|u|em|strong|mark|br ?/?)>"
    r"|\\(?:text|math)?bf|\\underline|[*_`{}$†‡§¶#↑↓¹²³⁰-ⁿᴬ-ᵪᶛ-ᶿʰ-ʸª]"
)
_AVERAGE_PRECISION = re.compile(r"\b(?:average|avg) prec(?:ision)?\b")


def without_marks(text: str) -> str:
    """A space stands for each mark, so that none joins two numbers."""
    plain = unicodedata.normalize("NFKC", _MARKS.sub(" ", text))
    return " ".join(plain.replace("\\%", "%").split())


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", without_marks(name).casefold())


class Metric(NamedTuple):
    rate: str
    average: str | None  # over classes
    qualifier: str = ""  # the other words of its name, such as "train"

    @property
    def quantity(self) -> str | None:
        """What it is if there are two classes."""
        return CLASS_AVERAGES[self.average].get(self.rate) if self.average else self.rate

    @property
    def name(self) -> str:
        """One that `plain_metric` reads."""
        return f"{self.average or ''} {self.rate}".strip()


def _metric(rate: str | None, column: str, qualifier: str = "") -> Metric | None:
    average = next((word for word in words(column) if word in CLASS_AVERAGES), None)
    if (rate, average) == ("accuracy", "micro"):
        average = None
    metric = Metric(rate, average, qualifier) if rate else None
    return metric if metric and metric.quantity else None


def _rate(parts: list[str], column: str) -> str | None:
    name = "".join(parts)
    letter = _LETTERS.get(name) if CLASS_AVERAGES.keys() & words(column) else None
    return _METRIC_OF.get(name) or _METRIC_OF.get(name + "value") or letter


def _is_area(column: str) -> bool:
    return bool(_AVERAGE_PRECISION.search(" ".join(words(column))))


@lru_cache(maxsize=4096)
def plain_metric(column: str) -> Metric | None:
    """That of `F1-score (%)`, `TPR/Recall`, `Acc. ± SD` or `Macro F1`; none for `Recall (benign)`."""
    name, *asides = re.split(r"[(\[/±]", without_marks(column))
    asides = [_INTERVAL.sub("", aside.casefold()) for aside in asides]
    if "±" in column or names_a_mean(column):
        asides = [aside for aside in asides if not _SPREAD_WORDS.intersection(words(aside))]
    parts = ([word for word in words(part) if word not in _FILLERS] for part in (name, *asides))
    rates = {_rate(part, column) for part in parts if part}
    return _metric(rates.pop(), column) if len(rates) == 1 and not _is_area(column) else None


def metric_named(column: str) -> str | None:
    """The quantity of a plain metric, if there are two classes."""
    metric = plain_metric(column)
    return metric.quantity if metric else None


@lru_cache(maxsize=4096)
def any_metric(column: str) -> Metric | None:
    """Also one with a few more words, as in `Train_Acc` or `accuracy_ci_low`."""
    if (plain := plain_metric(column)) or _is_area(column) or "@" in column:
        return plain
    found = [word for word in words(column) if word not in _FILLERS]
    for length in range(min(len(found) - 1, 4), max(len(found) - _MOST_QUALIFIERS - 1, 0), -1):
        for start in range(len(found) - length + 1):
            others = found[:start] + found[start + length :]
            if (rate := _rate(found[start : start + length], column)) and not _METRIC_OF.keys() & others:
                return _metric(rate, column, " ".join(others))
    return None


def header_metrics(names: Iterable[str]) -> dict[str, Metric]:
    """The metrics among a table's names. Some names mean one only beside others."""
    names = list(names)
    metrics = {name: metric for name in names if (metric := any_metric(name))}
    averaged = any({"average", "avg"} & set(words(name)) for name in metrics)
    letters = {name: key for name in names if (key := "".join(words(name))) in _LETTERS}
    for name in names:
        if averaged and _is_area(name):  # beside `Average recall`, it is no area
            meaning = any_metric(" ".join(word for word in words(name) if word not in _MEAN_WORDS))
            metrics |= {name: meaning} if meaning else {}
        elif name in letters and len(set(letters.values())) == 2 and metrics:
            metrics[name] = Metric(_LETTERS[letters[name]], None)
    return {name: metrics[name] for name in names if name in metrics}


def is_blank(text: str) -> bool:
    """Empty, a dash or `n/a`."""
    return "".join(words(text)) in _NO_VALUE


def count_named(column: str) -> str | None:
    return _COUNT_OF.get("".join(words(column)))


def names_a_mean(name: str) -> bool:
    """`Macro average` is one over classes."""
    found = set(words(name))
    return "±" in name or bool(_MEAN_WORDS & found and not CLASS_AVERAGES.keys() & found)


def names_a_spread(name: str) -> bool:
    """`SD` or `F1 std`, but not `Mean ± SD`."""
    found = words(name)
    is_spread = bool(_SPREAD_WORDS.intersection(found)) or found[-2:] == ["standard", "deviation"]
    return is_spread and not names_a_mean(name)


def is_plain_average(name: str) -> bool:
    return "".join(words(name)) in _MEAN_WORDS


def names_no_result(name: str) -> bool:
    """A difference, a confidence limit, a standard deviation or a p-value."""
    found = [
        word for word in words(_BESIDE_VALUE.sub("", name)) if word not in _FILLERS and not word.isdecimal()
    ]
    is_quantile = bool(_QUANTILE.fullmatch(name))
    strong = any(word in _NO_RESULT_WORDS or word.startswith("δ") for word in found) or "∆" in name
    return strong or is_quantile or names_a_spread(name) or bool(found and _LIMIT_WORDS.issuperset(found))


def names_an_extreme(name: str) -> bool:
    """Such as `Max` or `Median`, whose cells need not belong together."""
    found = [word for word in words(name) if word not in _FILLERS]
    return bool(found) and (_EXTREME_WORDS.issuperset(found) or "median" in found)


def is_known_qualifier(qualifier: str) -> bool:
    return _KNOWN_QUALIFIERS.issuperset(words(qualifier))


def names_another_set(name: str) -> bool:
    """One that a test set's size does not describe."""
    return bool(_OTHER_SETS.intersection(words(name))) and "test" not in words(name)


def level_named(label: str) -> str | None:
    """What `Patient` or `Ours (slide level)` counts."""
    found = " ".join(words(label))
    level = re.search(r"(\w+) (?:level|wise)\b", found)
    return name if (name := level[1] if level else found) in _LEVELS else None


def names_a_class(column: str, label: str) -> bool:
    """`Benign`, or anything under `Class` but an average."""
    is_listed = "".join(words(column)) in _CLASS_TITLES and not _FILLERS.intersection(words(label))
    return is_listed or "".join(words(label)) in _USUAL_CLASSES


def says_something(title: str) -> bool:
    """Unlike `Metrics (%)`."""
    return any(word not in _FILLERS or word in (*CLASS_AVERAGES, *_MEAN_WORDS) for word in words(title))
