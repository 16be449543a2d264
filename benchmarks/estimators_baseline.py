"""The estimators with their search, as scikit-learn alone does it."""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from histobench.methods.shared.search import inner_folds


class BalancedNeighbours(KNeighborsClassifier):
    def fit(self, x, y):
        self.sizes_ = np.unique(y, return_counts=True)[1]
        return super().fit(x, y)

    def predict(self, x):
        return self.classes_[(self.predict_proba(x) / self.sizes_).argmax(axis=1)]


def grid_search(settings, x, y, units, **logistic):
    """The refitted pipeline, the index of its point in the grid, and that point's pooled score."""
    weighed, classes = settings.class_weights, len(np.unique(y))
    weights = "balanced" if weighed else None
    if settings.kind == "lda":
        priors = [1 / classes] * classes if weighed else None
        estimator = LinearDiscriminantAnalysis(solver="lsqr", priors=priors)
        grid = {"shrinkage": settings.shrinkage}
    elif settings.kind == "svm":
        estimator = SVC(class_weight=weights, break_ties=True)
        grid = {"C": settings.c, "gamma": [gamma / x.shape[1] for gamma in settings.gamma]}
    elif settings.kind == "logistic":
        estimator = LogisticRegression(class_weight=weights, max_iter=5000, **logistic)
        grid = {"C": settings.c}
    else:
        estimator = BalancedNeighbours() if weighed else KNeighborsClassifier()
        grid = {"n_neighbors": settings.k}
    folds, sizes = list(inner_folds(y, units, settings.folds_for(len(y)))), np.bincount(y)

    def pooled(fitted, held, label):
        """Its mean over the folds is the balanced accuracy of all their predictions together."""
        return len(folds) * ((fitted.predict(held) == label) / sizes[label]).sum() / classes

    def first_best(results):
        return results["mean_test_score"].round(12).argmax()

    scaler = StandardScaler().fit(x)
    search = GridSearchCV(estimator, grid, scoring=pooled, cv=folds, refit=first_best, error_score="raise")
    search.fit(scaler.transform(x), y)
    score = search.cv_results_["mean_test_score"][search.best_index_]
    return make_pipeline(scaler, search.best_estimator_), search.best_index_, score


def problem(images, features, classes=2, seed=0):
    """Rows, classes and groups to learn from, and rows to test.

    As in embeddings, the variance falls off along hidden axes. The classes overlap, and differ in size.
    """
    random = np.random.default_rng(seed)
    total, axes = images + images // 4, min(features, 256)
    y = random.choice(classes, total, p=np.arange(2, classes + 2) / np.arange(2, classes + 2).sum())
    hidden = random.normal(size=(total, axes)) + random.normal(size=(classes, axes))[y] * 2 / np.sqrt(axes)
    x = hidden / np.sqrt(np.arange(1, axes + 1)) @ random.normal(size=(axes, features))
    x += 0.5 * random.normal(size=x.shape)
    x = (x * random.lognormal(size=features) + random.normal(size=features)).astype(np.float32)
    return x[:images], y[:images], np.arange(images) // 4, x[images:]
