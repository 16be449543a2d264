"""Every metric by scikit-learn's functions, for the tests and as the benchmark's baseline."""

import numpy as np
from sklearn import metrics


def sklearn_metrics(label, predicted, score, group):
    recall, specificity = (metrics.recall_score(label, predicted, pos_label=each) for each in (1, 0))
    return {
        "accuracy": metrics.accuracy_score(label, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(label, predicted),
        "precision": metrics.precision_score(label, predicted),
        "npv": metrics.precision_score(label, predicted, pos_label=0),
        "recall": recall,
        "specificity": specificity,
        "fpr": 1 - specificity,
        "fnr": 1 - recall,
        "f1": metrics.f1_score(label, predicted),
        "mcc": metrics.matthews_corrcoef(label, predicted),
        "auc": metrics.roc_auc_score(label, score),
        "patient_recognition_rate": np.mean(np.bincount(group, label == predicted) / np.bincount(group)),
    }


def of_rows(rows):
    columns = (rows[name].to_numpy() for name in ("label", "predicted", "score"))
    return sklearn_metrics(*columns, rows["group"].factorize()[0])


def bootstrap(rows, resamples, random):
    """Each metric's values in a plain loop that draws whole groups within each class."""
    label, predicted, score = (rows[name].to_numpy() for name in ("label", "predicted", "score"))
    groups = rows.groupby("group").indices.values()
    classes = [[group for group in groups if label[group[0]] == each] for each in (0, 1)]
    found = []
    for _ in range(resamples):
        drawn = [each[number] for each in classes for number in random.integers(len(each), size=len(each))]
        index, group = np.concatenate(drawn), np.repeat(np.arange(len(drawn)), list(map(len, drawn)))
        found.append(sklearn_metrics(label[index], predicted[index], score[index], group))
    return {metric: np.array([each[metric] for each in found]) for metric in found[0]}
