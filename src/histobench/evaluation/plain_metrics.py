"""Plain values: all of them in metrics.json, and a few in headline.json for `dvc metrics`."""

from statistics import fmean

from histobench.scoring.paired import PRIMARY
from histobench.study.scores import Entry, Scores
from histobench.study.stored import StoredStudy

_NAME_WIDTH = 24  # DVC prints the headline as one row, which must fit a terminal

Values = dict[str, float | None]


def plain_metrics(scores: Scores) -> dict[str, dict[str, dict[str, Values]]]:
    return {
        model: {
            task: {protocol: _values(entry) for protocol, entry in protocols.items()}
            for task, protocols in tasks.items()
        }
        for model, tasks in scores["scores"].items()
    }


def headline(study: StoredStudy) -> dict[str, str | float | None]:
    """The first task's best model, and a mean that moves with any score. Every study has the same keys."""
    task = next(task for task in study.tasks if study.protocols_of(task))
    protocol = study.main_protocol(task)
    best = study.scores["test_sets"][task][protocol]["best"] or next(iter(study.entries(task)))
    by_image = study.entry(best, task, study.scores["leakage_protocols"]["by_image"])
    score = study.entries(task)[best]["metrics"][PRIMARY]
    values = [
        entry["metrics"][PRIMARY]["value"]
        for tasks in study.scores["scores"].values()
        for protocols in tasks.values()
        for entry in protocols.values()
    ]
    defined = [value for value in values if value is not None]
    figures = {
        PRIMARY: score["value"],
        "low": score["low"],
        "high": score["high"],
        "by_image": by_image["metrics"][PRIMARY]["value"] if by_image else None,
        "mean_of_all": fmean(defined) if defined else None,
    }
    names = {"task": task, "protocol": protocol, "best_model": best}
    return {
        "data": "generated" if study.dataset(task).generated else "real",
        **{key: name[:_NAME_WIDTH] for key, name in names.items()},
        **{key: value and round(value, 4) for key, value in figures.items()},
    }


def _values(entry: Entry) -> Values:
    runs = {f"{status}_runs": entry["runs"][status] for status in ("diverged", "one_class")}
    return {name: each["value"] for name, each in entry["metrics"].items()} | (entry["counts"] or {}) | runs
