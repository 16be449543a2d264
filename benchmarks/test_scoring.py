"""Intervals, the evaluate stage and `histobench diff`, on simulated predictions of BreakHis's size."""

from functools import partial

import numpy as np
import pytest
from ruamel.yaml import YAML
from threadpoolctl import threadpool_limits

from histobench.core.formats import HISTORY_COLUMNS
from histobench.scoring.intervals import score_predictions
from tests.helpers import ROOT, histobench, stage
from tests.scoring import oracle, simulate
from tests.scoring.studies import write_study
from tests.studies import git, succeed

RESAMPLES, LOOPED = 2000, 100  # the loop's time grows in proportion, so it does only a part
WORK = "2,000 resamples of all metrics, 7,909 predictions"


@pytest.fixture(scope="module")
def images(shared):
    return simulate.breakhis_cohort(shared / "data/mkfold/dsfold1.txt")


@pytest.fixture
def rows(images):
    with threadpool_limits(1):
        yield simulate.predictions(images, 0.85, 1.5, np.random.default_rng(0))


def test_intervals(measure, rows):
    seeds = iter(range(5))  # a repeated seed would find its resamples cached
    scored = measure(
        WORK, "ours", lambda: score_predictions(rows, resamples=RESAMPLES, seed=next(seeds)), rounds=5
    )
    values = {metric: each["value"] for metric, each in scored["metrics"].items()}
    assert values == pytest.approx(oracle.of_rows(rows), abs=1e-6)


def test_loop_over_scikit_learn(measure, rows):
    loop = partial(oracle.bootstrap, rows, LOOPED, np.random.default_rng(0))
    measure(WORK, "loop over scikit-learn", loop, target=50, scale=RESAMPLES / LOOPED)


def write_paper_sized(folder, images, luck):
    """The paper study's 26 models and four tasks. Five hold-outs by patient stand for the official folds."""
    paper = YAML(typ="safe").load(ROOT / "studies/paper/params.yaml")
    official = {"kind": "holdout", "by": "patient", "test": 0.35, "repeats": 5}
    protocols = {name: {"repeats": 1} | each for name, each in paper["protocols"].items()}
    sections = {name: paper[name] for name in ("split", "defaults", "models")} | {
        "tasks": {name: task | {"dataset": "demo"} for name, task in paper["tasks"].items()},
        "protocols": protocols | {"official": official},
    }
    write_study(folder, images, seeds=1, luck=luck, **sections)


@pytest.fixture(scope="module")
def paper_sized(images, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    write_paper_sized(folder, images, luck=0)
    return folder


def test_evaluate_stage(measure, paper_sized):
    succeed(
        measure(
            "evaluate at the paper study's size, less start-up",
            "ours",
            partial(stage, "evaluate", cwd=paper_sized),
        )
    )


def test_report_and_show(measure, paper_sized):
    for folder in (paper_sized / "results/demo/runs").iterdir():
        (folder / "history.csv").write_text(",".join(HISTORY_COLUMNS) + "\n")
    for name in ("evaluate", "audit"):
        succeed(stage(name, cwd=paper_sized))

    def report_and_show():
        succeed(stage("report", cwd=paper_sized))
        return histobench("show", cwd=paper_sized)

    succeed(measure("report and show at the paper study's size, less start-up", "ours", report_and_show))


def test_diff(measure, paper_sized, images):
    if not (paper_sized / "results/demo/study.json").exists():
        succeed(stage("evaluate", cwd=paper_sized))
    for command in (["init"], ["add", "--all"], ["commit", "--message=results"]):
        git(*command, cwd=paper_sized)
    write_paper_sized(paper_sized, images, luck=1)
    found = measure(
        "diff at the paper study's size, less start-up", "ours", partial(histobench, "diff", cwd=paper_sized)
    )
    assert "within noise" in found.stdout
    assert "\n20 undetermined" in found.stdout  # five plain Model-2s run once on each of four tasks


def test_evaluate_eight_classes(measure, tmp_path):
    protocols = {
        "tiles": {"kind": "kfold", "by": "image", "folds": 10, "repeats": 10},
        "slides": {"kind": "leave_one_group_out"},
    }
    write_study(tmp_path, simulate.slides(simulate.KATHER), seeds=1, protocols=protocols)
    work = "evaluate 3 models on 5,000 tiles, 8 classes, 10 x 10 folds, less start-up"
    succeed(measure(work, "ours", partial(stage, "evaluate", cwd=tmp_path)))
