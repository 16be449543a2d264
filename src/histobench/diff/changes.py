"""What changed in the scores between two revisions, and whether it is more than noise."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from histobench.core.errors import InputError
from histobench.diff.causes import failed_runs, params_not_run, what_differs
from histobench.diff.measuring import Change, judge_changes, measure_change
from histobench.study.revisions import Revision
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
    stale: dict[str, list[str]]  # by revision, how its params.yaml has changed since its results were made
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
    diffs, code_files = [], old.changed_code(new)
    for folder in folders:
        studies = {side: side.study(folder) for side in found if folder in found[side]}
        before, after, newest = studies.get(old), studies.get(new), list(studies.values())[-1]
        has_predictions = not new.ignores(f"{folder}/predictions/")
        changes = dict(_changes(before, after, metric) if has_predictions else _bare_changes(before, after))
        stale = {
            side.name: lines for side, study in studies.items() if (lines := params_not_run(side, study))
        }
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
            f"cannot rule out a regression: {', '.join(stale)}: the results are older than params.yaml. "
            "Run `dvc repro`"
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
    before: StoredStudy | None, after: StoredStudy | None, metric: str
) -> Iterator[tuple[Key, Change]]:
    for model in dict.fromkeys(model for study in (after, before) if study for model in study.models):
        old, new = (
            study.test_sets(model) if study and model in study.models else {} for study in (before, after)
        )
        for key in new | old:
            change = Change("added" if key in new else "removed")
            if before and after and key in old and key in new:
                seeded = [study.models[model].seeded for study in (before, after)]
                classes = [len(study.tasks[key[0]].classes) for study in (before, after)]
                change = measure_change(
                    old[key], new[key], seeded, metric, **after.params["scoring"], classes=classes
                )
            yield (model, *key), change


def _bare_changes(before: StoredStudy | None, after: StoredStudy | None) -> Iterator[tuple[Key, Change]]:
    """Of a study whose predictions are too large for git: equal scores are all that can be vouched for."""
    old, new = (
        {
            (model, task, protocol): entry
            for model, tasks in (study.scores["scores"] if study else {}).items()
            for task, protocols in tasks.items()
            for protocol, entry in protocols.items()
        }
        for study in (before, after)
    )
    for key in new | old:
        if key in old and key in new:
            is_same = all(old[key][part] == new[key][part] for part in ("metrics", "confusion", "errors"))
            yield key, Change("no change") if is_same else Change("undetermined", reason=_NO_PREDICTIONS)
        else:
            yield key, Change("added" if key in new else "removed")
