"""Every metric by scikit-learn's functions, for the tests and as the benchmark's baseline."""

import numpy as np
from sklearn import metrics


def sklearn_metrics(label, predicted, margins, group):
    """`margins` has one value per image for two classes, and else a column per class."""
    found = {
        "accuracy": metrics.accuracy_score(label, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(label, predicted),
        "macro_f1": metrics.f1_score(label, predicted, average="macro"),
        "mcc": metrics.matthews_corrcoef(label, predicted),
        "patient_recognition_rate": np.mean(np.bincount(group, label == predicted) / np.bincount(group)),
    }
    if margins.ndim == 2:
        aucs = [metrics.roc_auc_score(label == k, margins[:, k]) for k in np.unique(label)]
        return found | {"auc": np.mean(aucs)}
    recall, specificity = (metrics.recall_score(label, predicted, pos_label=each) for each in (1, 0))
    return found | {
        "precision": metrics.precision_score(label, predicted),
        "npv": metrics.precision_score(label, predicted, pos_label=0),
        "recall": recall,
        "specificity": specificity,
        "fpr": 1 - specificity,
        "fnr": 1 - recall,
        "f1": metrics.f1_score(label, predicted),
        "auc": metrics.roc_auc_score(label, margins),
    }


def of_rows(rows):
    return sklearn_metrics(*_answers(rows), rows["group"].factorize()[0])


def bootstrap(rows, resamples, random):
    """Each metric's values in a plain loop that draws whole groups within each class."""
    label, predicted, margins = _answers(rows)
    groups = rows.groupby("group").indices.values()
    classes = [[group for group in groups if label[group[0]] == each] for each in np.unique(label)]
    found = []
    for _ in range(resamples):
        drawn = [each[number] for each in classes for number in random.integers(len(each), size=len(each))]
        index, group = np.concatenate(drawn), np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
        found.append(sklearn_metrics(label[index], predicted[index], margins[index], group))
    return {metric: np.array([each[metric] for each in found]) for metric in found[0]}


def _answers(rows):
    margins = rows["margin"] if "margin" in rows else rows.filter(like="margin_")
    return rows["label"].to_numpy(), rows["predicted"].to_numpy(), margins.to_numpy()
