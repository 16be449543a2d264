"""True results of K classes and of several folds, from the textbook formulas, and mlscorecheck's answers."""

import logging

import numpy as np
from sklearn.metrics import classification_report

from histobench.auditing.arithmetic.folds import Folding, some_division_fits
from histobench.auditing.arithmetic.rows import Row
from histobench.auditing.arithmetic.sizes import Sizes
from histobench.auditing.arithmetic.verdicts import judge
from tests.auditing.printing import SHORT_NAMES, USUAL, cells_of

COLUMNS = (
    USUAL,
    ("accuracy", "recall", "specificity"),
    (*USUAL, "specificity"),
    (*USUAL, "specificity", "npv", "mcc"),
    ("accuracy", "balanced accuracy", "macro precision", "macro f1", "weighted f1"),
)


def random_folds(random, classes, folds):
    """Confusion matrices of one model, with unequal classes, and folds that may differ in size and skill."""
    shares = random.dirichlet(np.full(classes, random.choice([0.7, 3, 100])))
    size, skill, uneven = 10 ** random.uniform(1.5, 3.3), random.uniform(0.45, 1), random.random() < 0.5
    matrices = []
    for _ in range(folds):
        own = random.dirichlet(shares * 15 + 0.1) * random.uniform(0.6, 1.4) if uneven else shares
        recalls = np.clip(random.normal(skill, random.choice([0.01, 0.15]), classes), 0, 1)
        rows = recalls[:, None] * np.eye(classes) + (1 - recalls[:, None]) * random.dirichlet(
            shares * 5 + 0.1
        )
        matrices.append(
            random.multinomial(np.ceil(own * size).astype(int) + 1, rows / rows.sum(1, keepdims=True))
        )
    return matrices


def scores(matrix, average):
    hits, supports, predicted, images = np.diag(matrix), matrix.sum(1), matrix.sum(0), matrix.sum()
    rejected = images - supports - predicted + hits
    fractions = {
        "precision": (hits, predicted),
        "recall": (hits, supports),
        "f1": (2 * hits, supports + predicted),
        "specificity": (rejected, images - supports),
        "npv": (rejected, images - predicted),
    }
    found = {"accuracy": hits.sum() / images}
    for name, (part, whole) in fractions.items():
        rates = part / np.maximum(whole, 1)
        ways = {"one": rates[-1], "macro": rates.mean(), "weighted": rates @ supports / images}
        ways["micro"] = part.sum() / whole.sum()
        found |= {name: ways[average], **{f"{way} {name}": value for way, value in ways.items()}}
    spread = float(images**2 - predicted @ predicted) * float(images**2 - supports @ supports)
    mcc = (hits.sum() * images - predicted @ supports) / spread**0.5 if spread else 0
    return found | {"balanced accuracy": found["macro recall"], "mcc": mcc}


def printed_mean(matrices, average, columns):
    folds = [scores(matrix, average) for matrix in matrices]
    return {column: f"{np.mean([fold[column] for fold in folds]):.2%}" for column in columns}


def true_tables(count, rows, seed=0):
    """Tables of 2 to 10 classes, single or means. Yields the classes, the folds and the printed rows."""
    random = np.random.default_rng(seed)
    for number in range(count):
        classes, folds = (
            (2 if number % 3 == 0 else int(random.integers(3, 11))),
            random.choice([1, 1, 3, 5, 10]),
        )
        average = random.choice(
            ["one", "one", "macro", "weighted"] if classes == 2 else ["macro", "weighted", "micro"]
        )
        columns = COLUMNS[random.integers(len(COLUMNS))]
        table = [printed_mean(random_folds(random, classes, folds), average, columns) for _ in range(rows)]
        yield classes, int(folds), table


def report(matrix, **options):
    labels, predicted = (np.repeat(axis.ravel(), matrix.ravel()) for axis in np.indices(matrix.shape))
    return classification_report(labels, predicted, **{"zero_division": 0} | options)


def row_of(printed, sizes=None, **facts):
    return Row(cells_of(printed), sizes or Sizes(), **facts)


def linear_means(random, folds):
    """Mean accuracy, recall and specificity over folds of these positives and negatives."""
    positives, negatives = np.array(folds).T
    tp, tn = (random.binomial(counts, random.uniform(0.6, 0.98)) for counts in (positives, negatives))
    values = (tp + tn) / (positives + negatives), tp / positives, tn / negatives
    return {
        name: round(float(v.mean()), 4)
        for name, v in zip(("accuracy", "recall", "specificity"), values, strict=True)
    }


def fold_problems(count, kind, seed=0):
    """True means, every other one with a figure moved. Yields the folds and the means."""
    from mlscorecheck.aggregated import stratified_configurations_sklearn

    random = np.random.default_rng(seed)
    for number in range(count):
        most, parts = (14, 3) if kind == "equal" else (400, 5)
        counts = random.integers(2 * parts, most, 2).tolist()
        folds = [(p, n) for n, p in stratified_configurations_sklearn(*counts, parts)]
        if kind == "listed":
            folds = list(map(tuple, random.integers(8, 60, (parts, 2)).tolist()))
        means = linear_means(random, folds)
        if number % 2:
            name = random.choice(list(means))
            means[name] = round(means[name] - 10 ** random.uniform(-3.3, -1.3), 4)
        yield folds, means


def peer_fits_folds(folds, means, kind):
    from mlscorecheck.check import binary

    logging.getLogger("mlscorecheck").setLevel(logging.WARNING)
    dataset = dict(zip("pn", map(sum, zip(*folds, strict=True)), strict=True))
    named = {SHORT_NAMES[name]: value for name, value in means.items()}
    if kind == "equal":
        result = binary.check_1_dataset_unknown_folds_mos(
            dataset, {"n_folds": len(folds)}, named, 1e-4, verbosity=0
        )
    else:
        listed = {"folds": [{"p": p, "n": n} for p, n in folds]}
        result = binary.check_1_dataset_known_folds_mos(dataset, listed, named, 1e-4, verbosity=0, timeout=5)
    return not result["inconsistency"]


def known_of(folds, kind):
    folding = Folding(len(folds), "equal") if kind == "equal" else Folding(len(folds), listed=tuple(folds))
    return folding, tuple(map(sum, zip(*folds, strict=True)))


def we_fit_folds(folds, means, kind):
    """At the peer's tolerance, and under its one reading."""
    windows = {name: (value - 1.01e-4, value + 1.01e-4) for name, value in means.items()}
    return some_division_fits(*known_of(folds, kind), windows)


def verdict_on_folds(folds, means, kind):
    """From the printed text, with every reading and the blame."""
    folding, counts = known_of(folds, kind)
    printed = {name: f"{value:.2%}" for name, value in means.items()}
    return judge(row_of(printed, Sizes(*counts), mean=True, folds=len(folds), folding=folding)).verdict
