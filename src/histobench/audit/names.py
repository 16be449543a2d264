"""The usual names of metrics and counts."""

import re
import unicodedata

_METRICS = {
    "accuracy": "accuracy acc acuracy",
    "balanced_accuracy": "balancedaccuracy balancedacc balacc balaccuracy bacc",
    "precision": "precision prec pre ppv positivepredictivevalue",
    "npv": "npv negativepredictivevalue",
    "recall": "recall rec sensitivity sens sen sn tpr truepositiverate",
    "specificity": "specificity spec spe sp tnr truenegativerate",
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
_FILLERS = {"test", "overall", "value", "in", "percent", "pct", "macro", "weighted", "micro", *_MEAN_WORDS}
_SPREAD_WORDS = {"sd", "std", "stdev", "stddev"}
_INTERVAL = re.compile(r"\d\d\s*%\s*ci\b")


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())


def metric_named(column: str) -> str | None:
    """The metric of `F1-score (%)`, `TPR/Recall` or `Test acc. ± SD`; none for `Recall (benign)`."""
    name, *asides = re.split(r"[(\[/±]", column)
    asides = [_INTERVAL.sub("", aside.casefold()) for aside in asides]
    if "±" in column:
        asides = [aside for aside in asides if not _SPREAD_WORDS.intersection(words(aside))]
    parts = ([word for word in words(part) if word not in _FILLERS] for part in (name, *asides))
    metrics = {
        _METRIC_OF.get("".join(part)) or _METRIC_OF.get("".join(part) + "value") for part in parts if part
    }
    return metrics.pop() if len(metrics) == 1 else None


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
