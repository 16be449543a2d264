"""What changed in the scores between two revisions, and whether it is more than noise."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.diff.causes import changed_params, what_differs
from histobench.evaluation.provenance import recorded_params
from histobench.scoring.paired import PLACE, Difference, difference, holm, same_images, verdict
from histobench.scoring.resampling import resample
from histobench.study.params_file import parse_params
from histobench.study.revisions import Revision

MIN_SEEDS = 3  # two runs of a model that sometimes collapses agree too often by chance
_UNJUDGED = ("undetermined", "not paired", "removed")
_LOWER_IS_BETTER = ("fpr", "fnr")
_UNKNOWN = Difference(np.nan)


@dataclass(frozen=True)
class Change:
    """Of one model, task and protocol."""

    verdict: str
    reason: str = ""
    before: float = np.nan
    after: float = np.nan
    difference: Difference = _UNKNOWN
    p_holm: float = np.nan


@dataclass(frozen=True)
class StudyDiff:
    folder: str
    study: dict[str, Any]  # the newer study.json
    changes: dict[tuple[str, str, str], Change]  # by model, task and protocol
    differs: dict[str, list[str]]
    stale: dict[str, list[str]]  # by revision, how its params.yaml has changed since its results were made
    failed_runs: list[str]


def diff_studies(old: Revision, new: Revision, only: str | None, metric: str) -> list[StudyDiff]:
    """Holm's correction spans everything that is compared, since any one `worse` is a regression."""
    found = old.studies(), new.studies()
    everywhere = sorted({*found[0], *found[1]})
    folders = [folder for folder in everywhere if only in (None, folder, PurePosixPath(folder).name)]
    if not folders:
        named = f" '{only}'" if only else ""
        known = f"Found: {', '.join(everywhere)}" if everywhere else "Run `dvc repro` and commit results/"
        raise InputError(f"no study{named} in {old.name} or {new.name}. {known}")
    diffs, code_files = [], old.changed_code(new)
    for folder in folders:
        before, after = (
            side.study(folder) if folder in has else {} for side, has in zip((old, new), found, strict=True)
        )
        changes = dict(_changes(folder, (old, new), (before, after), metric))
        differs = what_differs(before, after, code_files) if before and after else {}
        stale = {
            side.name: lines
            for side, study in ((old, before), (new, after))
            if study and (lines := _params_not_run(side, folder, study))
        }
        failed = list(_failed_runs(folder, (old, new), (before, after))) if before and after else []
        diffs.append(StudyDiff(folder, after or before, changes, differs, stale, failed))
    judged = iter(judge_changes([change for diff in diffs for change in diff.changes.values()], metric))
    return [replace(diff, changes={key: next(judged) for key in diff.changes}) for diff in diffs]


def has_regression(diffs: list[StudyDiff]) -> bool:
    """Whether a score is worse. It is an error if one might be, unseen."""
    verdicts = Counter(change.verdict for diff in diffs for change in diff.changes.values())
    if verdicts["worse"]:
        return True
    if stale := [diff.folder for diff in diffs if diff.stale]:
        raise InputError(
            f"cannot rule out a regression: {', '.join(stale)}: the results are older than params.yaml. "
            "Run `dvc repro`"
        )
    if unjudged := [f"{verdicts[each]} {each}" for each in _UNJUDGED if verdicts[each]]:
        raise InputError(f"cannot rule out a regression: {', '.join(unjudged)}")
    if set(verdicts) <= {"added"}:
        raise InputError("cannot rule out a regression: the older revision has no scores to compare with")
    return False


def measure_change(
    before: pd.DataFrame, after: pd.DataFrame, seeded: Sequence[bool], metric: str, resamples: int, seed: int
) -> Change:
    """`seeded` says, for each side, whether training is random. `judge_changes` gives the final verdict."""
    if _same_answers(before, after, metric):
        return Change("no change")
    old, new = resample(before, resamples, seed), resample(after, resamples, seed)
    values = old.value(metric), new.value(metric)
    if not same_images(before, after, PLACE):
        return Change("not paired", "the test sets differ", *values)
    seeds = [
        len(side.values_by("seed", metric)) for side, random in zip((old, new), seeded, strict=True) if random
    ]
    reason = new.no_interval
    if np.isnan(values).any():
        reason = f"{metric} is undefined"
    elif not reason and min(seeds, default=MIN_SEEDS) < MIN_SEEDS:
        reason = f"too few seeds: {min(seeds)} of {MIN_SEEDS} (training.seeds)"
    if reason:
        return Change("undetermined", reason, *values, Difference(values[1] - values[0]))
    return Change("undetermined", "", *values, difference(new, old, metric))


def judge_changes(changes: Sequence[Change], metric: str) -> list[Change]:
    sign = -1 if metric in _LOWER_IS_BETTER else 1
    return [
        change
        if np.isnan(p)
        else replace(change, verdict=verdict(sign * change.difference.value, p), p_holm=p)
        for change, p in zip(changes, holm([change.difference.p for change in changes]), strict=True)
    ]


def _params_not_run(side: Revision, folder: str, study: dict[str, Any]) -> list[str]:
    """Of several params.yaml for one folder, the nearest counts."""
    found = []
    for path, raw in side.params_files(folder).items():
        try:
            found.append(changed_params(study["params"], recorded_params(parse_params(raw, path))))
        except InputError as error:
            found.append([str(error)])
    return min(found, key=len, default=[])


def _failed_runs(
    folder: str, revisions: Sequence[Revision], studies: Sequence[dict[str, Any]]
) -> Iterator[str]:
    """A model near chance can collapse with no change in its scores beyond noise."""
    for model in (model for model in studies[1]["models"] if model in studies[0]["models"]):
        old, new = (side.statuses(folder, model) for side in revisions)
        for status, name in (("one_class", "one-class"), ("diverged", "diverged")):
            if old.count(status) != new.count(status):
                shares = (f"{runs.count(status)}/{len(runs)}" for runs in (old, new))
                yield f"{name} runs of {model}: {' -> '.join(shares)}"


def _changes(
    folder: str, revisions: Sequence[Revision], studies: Sequence[dict[str, Any]], metric: str
) -> Iterator[tuple[tuple[str, str, str], Change]]:
    listed = [study.get("models", {}) for study in studies]
    scoring = (studies[1] or studies[0])["params"]["scoring"]
    altered = _altered_images(folder, revisions, studies) if all(studies) else {}
    for model in listed[1] | listed[0]:
        old, new = (
            side.predictions(folder, model) if model in models else {}
            for side, models in zip(revisions, listed, strict=True)
        )
        for key in new | old:
            if key not in old or key not in new:
                change = Change("added" if key in new else "removed")
            elif new[key]["image"].isin(altered.get(key[0], ())).any():
                change = Change("not paired", "the test images' pixels differ")
            else:
                seeded = [models[model]["seeded"] for models in listed]
                change = measure_change(old[key], new[key], seeded, metric, **scoring)
            yield (model, *key), change


def _altered_images(
    folder: str, revisions: Sequence[Revision], studies: Sequence[dict[str, Any]]
) -> dict[str, pd.Index]:
    """By task, the names that stand for another picture in each revision."""
    altered = {}
    for task in studies[0]["params"]["tasks"].keys() & studies[1]["params"]["tasks"].keys():
        names = [study["params"]["tasks"][task]["dataset"] for study in studies]
        if studies[0]["hashes"]["data"][names[0]] != studies[1]["hashes"]["data"][names[1]]:
            old, new = (side.pixel_hashes(folder, name) for side, name in zip(revisions, names, strict=True))
            old, new = old.align(new, join="inner")
            altered[task] = new.index[old != new]
    return altered


def _same_answers(before: pd.DataFrame, after: pd.DataFrame, metric: str) -> bool:
    """In all that the metric reads, in any order of rows."""
    return same_images(before, after, [*PLACE, "seed", "score" if metric == "auc" else "predicted"])
