"""LDA and SVM with their search, as scikit-learn alone does it."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def grid_search(settings, x_train, y_train, x_val, y_val):
    """The best pipeline, fitted on the training part, and the index of its point in the grid."""
    scaler = StandardScaler().fit(x_train)
    x, y = scaler.transform(np.concatenate([x_train, x_val])), np.concatenate([y_train, y_val])
    if settings.kind == "lda":
        estimator, grid = LinearDiscriminantAnalysis(solver="lsqr"), {"shrinkage": settings.shrinkage}
    else:
        estimator, grid = SVC(), {"C": settings.c, "gamma": [gamma / x.shape[1] for gamma in settings.gamma]}
    split = PredefinedSplit([-1] * len(y_train) + [0] * len(y_val))
    # GridSearchCV's own refit would train on the validation part too.
    search = GridSearchCV(estimator, grid, scoring="balanced_accuracy", cv=split, refit=False).fit(x, y)
    estimator.set_params(**search.best_params_).fit(x[: len(y_train)], y_train)
    return make_pipeline(scaler, estimator), search.best_index_


def problem(images, features, seed=0):
    """Training, validation and test parts: generated, correlated features of two overlapping classes."""
    rng = np.random.default_rng(seed)
    total = images * 3 // 2
    y = (rng.random(total) < 0.65).astype(int)
    factors = rng.normal(size=(total, 20)) + 0.5 * y[:, None]
    x = factors @ rng.normal(size=(20, features)) + 3 * rng.normal(size=(total, features))
    x = (x * rng.lognormal(size=features) + rng.normal(size=features)).astype(np.float32)
    cuts = [images * 4 // 5, images]
    return list(zip(np.split(x, cuts), np.split(y, cuts), strict=True))
