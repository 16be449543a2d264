"""What a table's words mean: the names of metrics and counts, and signs that a row is no single test."""

import re
import unicodedata
from functools import lru_cache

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
}
_METRIC_OF = {name: metric for metric, names in _METRICS.items() for name in names.split()}
_COUNT_OF = {name: count for count, names in _COUNTS.items() for name in names.split()}

_MEAN_WORDS = {"mean", "average", "avg"}
_FILLERS = {"test", "testing", "overall", "value", "in", "percent", "pct", *CLASS_AVERAGES, *_MEAN_WORDS}
_SPREAD_WORDS = {"sd", "std", "stdev", "stddev"}
_NO_VALUE = {"", "na", "nr", "nan", "none", "null", "notreported"}
_INTERVAL = re.compile(r"\d\d\s*%\s*ci\b")
# Footnote marks, arrows, and emphasis in Markdown, HTML and LaTeX.
_MARKS = re.compile(
    r"<sup>[^<]*</sup>|\[\^\w+\]|\^(?:\{[^{}]*\}|\\?[\w*]+\^?)|</?(?:b|i|u|em|strong|mark|br ?/?)>"
    r"|\\(?:text|math)?bf|\\underline|[*_`{}$†‡§¶#↑↓¹²³⁰-ⁿᴬ-ᵪᶛ-ᶿʰ-ʸª]"
)
_MANY = r"(?:[3-9]|[1-9]\d+|three|four|five|six|seven|eight|nine|ten)"
_NO_SINGLE_TEST = re.compile(
    r"\b(?:means?|average[ds]?|avg|median|cross ?validat\w+|(?:\d+ ?f?|loo)?cv|multi ?class"
    rf"|(?:{_MANY}|2|two|k) ?(?:folds?|runs|seeds|trials)|{_MANY} ?class(?:es)?)\b"
)
_SUMMARY = re.compile(
    r"(?:improvement|gain|difference|diff|delta|δ\w*|p value|p|95 ci)(?: .*)?"
    r"|overall|min(?:imum)?|max(?:imum)?|best|worst|range|variance|sem?"
)


def without_marks(text: str) -> str:
    """A space stands for each mark, so that none joins two numbers."""
    plain = unicodedata.normalize("NFKC", _MARKS.sub(" ", text))
    return " ".join(plain.replace("\\%", "%").split())


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", without_marks(name).casefold())


@lru_cache(maxsize=4096)
def metric_named(column: str) -> str | None:
    """The quantity of `F1-score (%)`, `TPR/Recall`, `Acc. ± SD` or `Macro F1`; none for `Recall (benign)`."""
    name, *asides = re.split(r"[(\[/±]", without_marks(column))
    asides = [_INTERVAL.sub("", aside.casefold()) for aside in asides]
    if "±" in column or names_a_mean(column):
        asides = [aside for aside in asides if not _SPREAD_WORDS.intersection(words(aside))]
    parts = ([word for word in words(part) if word not in _FILLERS] for part in (name, *asides))
    metrics = {
        _METRIC_OF.get("".join(part)) or _METRIC_OF.get("".join(part) + "value") for part in parts if part
    }
    metric = metrics.pop() if len(metrics) == 1 else None
    average = class_average_named(column)
    return CLASS_AVERAGES[average].get(metric) if metric and average else metric


@lru_cache(maxsize=4096)
def class_average_named(column: str) -> str | None:
    return next((word for word in words(column) if word in CLASS_AVERAGES), None)


def is_blank(text: str) -> bool:
    """Empty, a dash or `n/a`."""
    return "".join(words(text)) in _NO_VALUE


def count_named(column: str) -> str | None:
    return _COUNT_OF.get("".join(words(column)))


def names_a_mean(name: str) -> bool:
    return "±" in name or bool(_MEAN_WORDS.intersection(words(name)))


def names_a_spread(name: str) -> bool:
    """`SD` or `F1 std`, but not `Mean ± SD`."""
    found = words(name)
    is_spread = bool(_SPREAD_WORDS.intersection(found)) or found[-2:] == ["standard", "deviation"]
    return is_spread and not names_a_mean(name)


def is_plain_average(name: str) -> bool:
    return "".join(words(name)) in _MEAN_WORDS


def suggests_no_single_test(text: str) -> bool:
    """Speaks of a mean, of several folds or runs, or of more than two classes."""
    return bool(_NO_SINGLE_TEST.search(" ".join(words(text))))


def names_a_summary(name: str) -> bool:
    """A row such as `Max` or `p-value`, whose cells need not belong together."""
    return bool(_SUMMARY.fullmatch(" ".join(words(name))))
