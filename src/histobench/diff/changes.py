"""What changed in the scores between two revisions, and whether it is more than noise."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePosixPath

import numpy as np

from histobench.core.errors import InputError
from histobench.diff.causes import failed_runs, files_not_run, params_not_run, what_differs
from histobench.diff.measuring import Change, judge_changes, measure_change
from histobench.scoring.paired import Difference
from histobench.study.revisions import Revision
from histobench.study.scores import Entry
from histobench.study.stored import StoredStudy

_UNJUDGED = ("undetermined", "not paired", "removed")
_NO_PREDICTIONS = "the scores differ, and git ignores the predictions"

Key = tuple[str, str, str]  # model, task and protocol


@dataclass(frozen=True)
class StudyDiff:
    folder: str
    study: StoredStudy  # the newer one
    changes: dict[Key, Change]
    differs: dict[str, list[str]]
    stale: dict[tuple[str, str], list[str]]  # by revision and file, what is newer than the results
    failed_runs: list[str]


def diff_studies(
    old: Revision, new: Revision, only: str | None, metric: str, tolerance: float
) -> list[StudyDiff]:
    """Holm's correction spans everything that is compared."""
    found = {side: side.studies() for side in (old, new)}
    everywhere = sorted({*found[old], *found[new]})
    folders = [folder for folder in everywhere if only in (None, folder, PurePosixPath(folder).name)]
    if not folders:
        named = f" '{only}'" if only else ""
        known = f"Found: {', '.join(everywhere)}" if everywhere else "Run `dvc repro` and commit results/"
        raise InputError(f"no study{named} in {old.name} or {new.name}. {known}")
    diffs, changed = [], old.changed_files(new)
    code_files = [path for path in changed if path.endswith(".py")]
    for folder in folders:
        studies = {side: side.study(folder) for side in found if folder in found[side]}
        before, after, newest = studies.get(old), studies.get(new), list(studies.values())[-1]
        changes = dict(_changes(before, after, metric, not new.ignores(f"{folder}/predictions/")))
        stale = {
            (side.name, "params.yaml"): lines
            for side, study in studies.items()
            if (lines := params_not_run(side, study))
        }
        if after:
            stale |= {(new.name, path): models for path, models in files_not_run(new, after, changed).items()}
        differs = what_differs(before, after, code_files) if before and after else {}
        failed = list(failed_runs(before, after)) if before and after else []
        diffs.append(StudyDiff(folder, newest, changes, differs, stale, failed))
    judged = iter(
        judge_changes([change for diff in diffs for change in diff.changes.values()], metric, tolerance)
    )
    return [replace(diff, changes={key: next(judged) for key in diff.changes}) for diff in diffs]


def has_regression(diffs: list[StudyDiff]) -> bool:
    """Whether a score is worse. It is an error if one might have dropped beyond the tolerance, unseen."""
    changes = [change for diff in diffs for change in diff.changes.values()]
    verdicts = Counter(change.verdict for change in changes)
    if verdicts["worse"]:
        return True
    if stale := [diff.folder for diff in diffs if diff.stale]:
        raise InputError(
            f"cannot rule out a regression: {', '.join(stale)}: the results are older than params.yaml "
            "or a model's files. Run `dvc repro`"
        )
    doubts = [f"{verdicts[each]} {each}" for each in _UNJUDGED if verdicts[each]]
    if wide := sum(change.may_hide_drop for change in changes):
        doubts.append(f"{wide} may have dropped by more than the tolerance")
    if doubts:
        raise InputError(f"cannot rule out a regression: {', '.join(doubts)}")
    if set(verdicts) <= {"added"}:
        raise InputError("cannot rule out a regression: the older revision has no scores to compare with")
    return False


def _changes(
    before: StoredStudy | None, after: StoredStudy | None, metric: str, has_predictions: bool
) -> Iterator[tuple[Key, Change]]:
    old, new = _keys(before), _keys(after)
    test_sets = lru_cache(maxsize=2)(StoredStudy.test_sets)  # one model's, of both sides
    for key in new | old:
        model, task, protocol = key
        if not (before and after and key in old and key in new):
            change = Change("added" if key in new else "removed")
        elif has_predictions:
            change = measure_change(
                test_sets(before, model)[task, protocol],
                test_sets(after, model)[task, protocol],
                [study.models[model].seeded for study in (before, after)],
                metric,
                **after.params["scoring"],
                classes=[len(study.tasks[task].classes) for study in (before, after)],
            )
        else:
            change = _unmeasured(before.entry(*key), after.entry(*key), metric)
        yield key, change


def _keys(study: StoredStudy | None) -> dict[Key, None]:
    models = study.models.values() if study else ()
    return dict.fromkeys((model.name, run.task, run.protocol) for model in models for run in model.runs)


def _unmeasured(old: Entry | None, new: Entry | None, metric: str) -> Change:
    """Where the predictions are too large for git, equal scores are all that can be vouched for."""
    if old and new and all(old[part] == new[part] for part in ("metrics", "confusion", "errors")):
        return Change("no change")
    scores = (entry and entry["metrics"].get(metric) for entry in (old, new))
    before, after = np.array([score and score["value"] for score in scores], float)
    return Change("undetermined", _NO_PREDICTIONS, before, after, Difference(after - before))
