"""`histobench diff` and its workflow, in scratch repositories that hold results and no DVC cache."""

import json
import os
import shutil
import sys

import numpy as np
import pytest
from ruamel.yaml import YAML

from histobench.commands.diff import Metric
from histobench.core.files import file_digest
from histobench.core.store import features_file
from histobench.study.results import Results
from tests.helpers import ROOT, histobench, raw_params, run, stage
from tests.scoring import simulate
from tests.scoring.studies import MODELS, PROTOCOLS, write_model, write_study
from tests.studies import edit_params, fails_clearly, git, succeed

SMALL = {"protocols": {"patient_kfold": PROTOCOLS["patient_kfold"]}}
DROP = {"model1_ch": 0.65}
HOSTILE = "<b>&_% | [x](y) `z`\n# =1+1 \x1b[31m"


def study(folder, **options):
    results = write_study(folder, **SMALL | options)
    evaluate(folder)
    return results


def evaluate(folder):
    succeed(stage("evaluate", cwd=folder))


def commit(folder):
    git("add", "--all", cwd=folder)
    git("commit", "--quiet", "--allow-empty", "--message=results", cwd=folder)


def edit_json(path, edit):
    content = json.loads(path.read_text())
    edit(content)
    path.write_text(json.dumps(content))


@pytest.fixture(scope="module")
def first_commit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    git("init", "--quiet", cwd=folder)
    (folder / "model.py").write_text("width = 1\n")
    study(folder)
    commit(folder)
    return folder


@pytest.fixture
def repo(first_commit, tmp_path, monkeypatch):
    folder = shutil.copytree(first_commit, tmp_path / "repository")
    monkeypatch.chdir(folder)
    return folder


def diff(*arguments):
    return histobench("diff", *arguments)


def cells(result, model):
    """Before, after, change, interval, p and verdict, of a Markdown table."""
    (row,) = (line for line in result.stdout.splitlines() if line.startswith(f"| {model} "))
    return [cell.strip() for cell in row.split("|")[4:-1]]


def test_without_predictions_in_git_only_equal_scores_pass(repo):
    (repo / ".gitignore").write_text("predictions/\n")
    git("rm", "-r", "--quiet", "results/demo/predictions", cwd=repo)
    commit(repo)
    assert "3 no change." in succeed(diff("--fail-on-regression")).stdout
    study(repo, rates=DROP)
    result = diff("--fail-on-regression")
    fails_clearly(result, "1 undetermined")
    assert "git ignores the predictions" in result.stdout
    before, after, change, interval, *_ = cells(diff("--md"), "model1_ch")
    assert float(change) == pytest.approx(float(after) - float(before), abs=0.11)
    assert (float(change) < -10, interval) == (True, "")


def test_an_own_model_edited_since_its_results_does_not_pass(repo):
    def trained():
        reads = {"model.py": file_digest(repo / "model.py"), "../weights.bin": "not in git"}
        edit_json(Results(repo / "results/demo").facts_file("lda_ch"), lambda old: old.update(reads=reads))

    trained()
    commit(repo)
    (repo / "model.py").write_text("width = 2\n")
    found = diff("--fail-on-regression")
    fails_clearly(found, "a model's files", "dvc repro")
    assert "In the working tree, the results are older than model.py (lda_ch)." in found.stdout
    commit(repo)
    fails_clearly(diff("HEAD~", "HEAD", "--fail-on-regression"), "a model's files")
    trained()
    succeed(diff("HEAD~", "--fail-on-regression"))


def test_predictions_of_other_runs_than_the_facts_are_named(repo):
    results = Results(repo / "results/demo")
    results.predictions("lda_ch").assign(protocol="other").to_csv(results.predictions_file("lda_ch"))
    fails_clearly(diff(), "lda_ch.csv in the working tree", "not of the runs")


def test_an_untouched_repository_has_no_change(repo):
    printed = succeed(diff("--fail-on-regression")).stdout
    assert "3 no change." in printed
    assert "the same: params, data, splits, inputs, code, versions, hardware" in printed


def test_results_older_than_params_yaml_do_not_pass(repo):
    edit_params(repo, models=MODELS | {"svm_i": MODELS["svm_i"] | {"gamma": [100]}})
    found = diff("--fail-on-regression")
    fails_clearly(found, "older than params.yaml", "dvc repro")
    assert "In the working tree, the results are older than params.yaml (models.svm_i.gamma: " in found.stdout
    assert "the same: params" not in found.stdout
    commit(repo)
    evaluate(repo)
    assert "In HEAD, the results are older" in succeed(diff()).stdout
    edit_params(repo, trainign={})
    fails_clearly(diff("HEAD~", "--fail-on-regression"), "older than params.yaml")


def test_params_that_decide_no_score_raise_no_alarm(repo):
    moved = {
        name: each | {"path": f"/moved/{each['path']}"} for name, each in raw_params()["datasets"].items()
    }
    shown = {
        "report": {"embed_images": True},
        "audit": {"margin": 0.1},
        "study": {"name": "demo", "note": "x"},
    }
    edit_params(repo, **shown, datasets=moved, compute={"workers": 7})
    (repo / "other").mkdir()
    (repo / "other/params.yaml").write_text("rate: 1\n")
    assert "older" not in succeed(diff("--fail-on-regression")).stdout


def test_a_change_in_the_number_of_failed_runs_is_listed(repo):
    results = Results(repo / "results/demo")
    write_model(
        results, "lda_ch", results.predictions("lda_ch"), False, ["one_class", "one_class", "diverged"]
    )
    runs = len(results.facts("lda_ch")["runs"])
    assert [line for line in diff().stdout.splitlines() if " runs of " in line] == [
        f"- one-class runs of lda_ch: 0/{runs} -> 2/{runs}",
        f"- diverged runs of lda_ch: 0/{runs} -> 1/{runs}",
    ]


def test_each_verdict_and_the_exit_status(repo):
    def stored():
        metrics = json.loads((repo / "results/demo/metrics.json").read_text())
        return metrics["model1_ch"]["demo"]["patient_kfold"]["balanced_accuracy"]

    old = stored()
    study(repo, rates=DROP | {"lda_ch": 0.99, "svm_i": 0.847})
    found = succeed(diff("--md", "--tolerance=10"))
    assert [cells(found, model)[-1] for model in MODELS] == ["worse", "better", "within noise"]
    before, after, change, interval, *_ = cells(found, "model1_ch")
    assert [float(before), float(after)] == pytest.approx([100 * old, 100 * stored()], abs=0.051)
    low, high = map(float, interval.split(" to "))
    assert low < float(change) < high < 0
    assert "patients in demo" in found.stdout
    assert diff("--fail-on-regression").returncode == 1


def test_new_seeds_alone_are_within_noise(repo):
    study(repo, luck=1)
    assert "1 within noise, 2 no change." in succeed(diff("--fail-on-regression", "--tolerance=8")).stdout


def test_a_drop_that_is_within_noise_does_not_pass(repo):
    """Most patients of one class are lost, but they are too few for the loss to be sure."""
    few = {"images": simulate.cohort([12] * 5, [12] * 9)}
    results = study(repo, **few)
    commit(repo)
    rows = results.predictions("lda_ch")
    write_model(
        results,
        "lda_ch",
        rows.assign(predicted=rows["predicted"].mask(rows["group"].isin(["p0", "p1"]), 1)),
        False,
    )
    found = diff("--md", "--fail-on-regression")
    *_, change, interval, _, verdict = cells(found, "lda_ch")
    assert (float(change) < -10, verdict) == (True, "within noise: may hide a drop")
    fails_clearly(found, "1 may have dropped by more than the tolerance")
    most = -float(interval.split(" to ")[0])
    statuses = [diff("--fail-on-regression", f"--tolerance={most + step}").returncode for step in (-0.1, 0.1)]
    assert statuses == [2, 0]


def test_one_seed_is_judged_by_its_spread_over_the_folds(repo):
    shipped = {"seeds": raw_params()["training"]["seeds"], "split": raw_params()["split"]}
    assert shipped["seeds"] == 1
    study(repo, **shipped)
    commit(repo)
    study(repo, **shipped, luck=1)
    assert cells(diff("--md"), "model1_ch")[-1].startswith("within noise")
    study(repo, **shipped, luck=1, rates={"model1_ch": 0.5})
    assert cells(diff("--md"), "model1_ch")[-1] == "worse"


def test_two_runs_are_undetermined_and_do_not_pass(repo):
    once = {"protocols": {"held": {"kind": "holdout", "by": "image", "test": 0.5}}, "seeds": 2}
    study(repo, **once)
    commit(repo)
    study(repo, rates=DROP, **once)
    *_, interval, p, verdict = cells(succeed(diff("--md")), "model1_ch")
    assert (interval, p, verdict) == ("", "", "undetermined: needs 3 splits or seeds (training.seeds)")
    fails_clearly(diff("--fail-on-regression"), "cannot rule out a regression", "1 undetermined")


def test_added_repeats_are_compared_on_those_that_both_have(repo):
    study(
        repo, rates={"lda_ch": 0.5}, protocols={"patient_kfold": PROTOCOLS["patient_kfold"] | {"repeats": 3}}
    )
    assert cells(diff("--md"), "lda_ch")[-1] == "worse: on 1 of 3 repeats"


def test_eight_classes(repo):
    eight = {"images": simulate.subtypes((5,) * 8), "seeds": 1}
    study(repo, **eight)
    assert "3 not paired" in diff().stdout
    commit(repo)
    study(repo, rates={"lda_ch": 0.6}, **eight)
    for metric in ("balanced_accuracy", "macro_f1", "auc"):
        assert cells(diff("--md", "--metric", metric), "lda_ch")[-1] == "worse"
    assert cells(diff("--md", "--metric=npv"), "lda_ch")[-1] == "undetermined: npv needs two classes"


def test_another_table_of_embeddings_and_an_encoders_revision_are_causes(repo):
    models = {"probe": {"kind": "lda", "input": "dino"}}
    for version in (0, 1):
        commit(repo)
        results = write_study(repo, **SMALL, models=models, own_features={"dino": "embeddings.csv"})
        features_file("dino", "demo").parent.mkdir(parents=True, exist_ok=True)
        np.save(features_file("dino", "demo"), np.full((360, 2), version))
        pinned = {"inputs": {"demo": {"revision": f"v{version}"}}}
        edit_json(results.facts_file("probe"), lambda facts, pinned=pinned: facts.update(pinned))
        evaluate(repo)
    assert [line for line in diff().stdout.splitlines() if line.startswith("- inputs")] == [
        "- inputs: dino: its features differ",
        "- inputs: dino: the encoder's revision: v0 -> v1",
    ]


def test_too_few_slides_are_undetermined(repo):
    few = {"images": simulate.cohort([12] * 4, [12] * 9), "unit": "slide"}
    study(repo, **few)
    commit(repo)
    study(repo, rates={"lda_ch": 0.5}, **few)
    found = succeed(diff("--md"))
    assert cells(found, "lda_ch")[-1].startswith("undetermined: the negative class has 4 groups")
    assert "slides in demo" in found.stdout


def test_the_correction_spans_the_scores_that_changed(repo):
    study(repo, rates={"lda_ch": 0.83})
    alone = float(cells(diff("--md"), "lda_ch")[-2])
    study(repo, rates={"lda_ch": 0.83, "svm_i": 0.847}, luck=1)
    assert float(cells(diff("--md"), "lda_ch")[-2]) == pytest.approx(3 * alone, abs=0.002)
    assert alone > 0.002


def test_every_metric_calls_a_drop_worse(repo):
    study(repo, rates={"lda_ch": 0.5})
    for metric in Metric:
        assert cells(diff("--md", "--metric", metric), "lda_ch")[-1] == "worse", metric


@pytest.mark.parametrize("other", [{"split_seed": 1}, {"images": simulate.cohort([12] * 10, [12] * 19)}])
def test_different_test_sets_are_not_paired(repo, other):
    study(repo, **other)
    found = diff("--md", "--fail-on-regression")
    fails_clearly(found, "3 not paired")
    assert cells(found, "lda_ch")[2:] == ["", "", "", "not paired: the test sets differ"]
    assert "- splits: patient_kfold: " in found.stdout


def test_other_pixels_under_the_same_names_are_paired_and_named(repo):
    results = write_study(repo, **SMALL, rates={"lda_ch": 0.5})
    edit_json(results.dataset_file("demo"), lambda facts: facts.update(hash="other"))
    evaluate(repo)
    assert "pixels" not in diff().stdout
    manifest = results.manifest("demo")
    manifest.loc[7, "pixel_hash"] = "other"
    manifest.to_csv(results.manifest_file("demo"), index=False)
    found = diff("--md")
    assert cells(found, "lda_ch")[-1] == "worse"
    assert "demo: the pixels of 1 of 360 images differ" in found.stdout


def test_the_order_of_rows_is_no_change(repo):
    results = Results(repo / "results/demo")
    write_model(results, "model1_ch", results.predictions("model1_ch")[::-1], True)
    assert "3 no change." in diff().stdout


def test_an_added_model_passes_and_a_removed_one_does_not(repo):
    study(repo, models=MODELS | {"lda_i": {"kind": "lda", "input": "i"}})
    assert "- added: lda_i\n" in succeed(diff("--fail-on-regression")).stdout
    commit(repo)
    backwards = diff("HEAD", "HEAD~", "--fail-on-regression")
    fails_clearly(backwards, "1 removed")
    assert "- removed: lda_i\n" in backwards.stdout


def test_what_differs_is_listed(repo):
    results = study(repo, models=MODELS | {"model1_ch": MODELS["model1_ch"] | {"learning_rate": 0.01}})
    elsewhere = {"device": "H100", "processor": "Test CPU", "versions": {"numpy": "2.1"}}
    edit_json(results.facts_file("lda_ch"), lambda facts: facts.update(code="new", environment=elsewhere))
    edit_json(results.dataset_file("demo"), lambda facts: facts.update(hash="0123456789"))
    (repo / "model.py").write_text("width = 2\n")
    evaluate(repo)
    old_hash = json.loads(git("show", "HEAD:results/demo/manifests/demo.json", cwd=repo))["hash"]
    assert diff().stdout.split("\n\n")[-1].splitlines() == [
        "- params: models.model1_ch.learning_rate: 0.001 -> 0.01",
        f"- data: demo: {old_hash[:8]} -> 01234567",
        "- code: the training code of lda_ch",
        "- code: model.py",
        "- versions: numpy: 2.0 -> 2.1 (training lda_ch)",
        "- hardware: device: cpu -> H100 (training lda_ch)",
        "- the same: splits, inputs",
    ]


def test_two_revisions_are_read_from_git_and_a_dirty_tree_is_left_alone(repo):
    study(repo, rates=DROP)
    commit(repo)
    (repo / "results/demo/predictions/model1_ch.csv").write_text("half written")
    assert "1 worse" in succeed(diff("HEAD~", "HEAD")).stdout
    assert "1 better" in succeed(diff("HEAD", "HEAD~", "--fail-on-regression")).stdout
    fails_clearly(diff(), "results/demo/predictions/model1_ch.csv in the working tree", "damaged")
    assert git("status", "--porcelain", cwd=repo) == " M results/demo/predictions/model1_ch.csv\n"


def test_provenance_is_dirty_for_code_but_not_for_results(repo):
    def provenance():
        study(repo, luck=1)
        found = json.loads((repo / "results/demo/study.json").read_text())["provenance"]
        return found["commit"], found["dirty"]

    head = git("rev-parse", "HEAD", cwd=repo).strip()
    assert provenance() == (head, False)
    (repo / "model.py").write_text("width = 2\n")
    assert provenance() == (head, True)


def test_a_study_in_a_subfolder_is_found_from_anywhere(repo, monkeypatch):
    folder = repo / "studies/sample"
    folder.mkdir(parents=True)
    paths = raw_params()["paths"] | {"results": "../../results/sample"}
    study(folder, paths=paths)
    fails_clearly(diff("--study", "sample", "--fail-on-regression"), "no scores to compare with")
    commit(repo)
    study(folder, paths=paths, rates=DROP)
    from_root = diff().stdout
    monkeypatch.chdir(folder)
    assert diff().stdout == from_root
    assert "== results/demo\n\n3 no change." in from_root
    assert "== results/sample\n\n1 worse, 2 no change." in from_root
    statuses = [diff("--study", name, "--fail-on-regression").returncode for name in ("demo", "sample")]
    assert statuses == [0, 1]
    fails_clearly(diff("--study", "smaple"), "no study 'smaple'", "results/sample")


@pytest.mark.parametrize("name", ["nowhere", "HEAD~9", "HEAD:params.yaml", "HEAD..HEAD", "--all", "^HEAD"])
def test_a_bad_revision_is_named(repo, name):
    fails_clearly(diff("--", name), f"'{name}' is no commit")


def test_no_repository_and_no_study_are_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fails_clearly(diff(), "not in a git repository")
    git("init", "--quiet", cwd=tmp_path)
    fails_clearly(diff(), "Commit the results first")
    commit(tmp_path)
    fails_clearly(diff(), "no study", "dvc repro")


def test_predictions_that_were_not_committed_are_named(repo):
    (repo / "results/demo/predictions/svm_i.csv").unlink()
    commit(repo)
    fails_clearly(diff("HEAD~", "HEAD"), "svm_i.csv: not in HEAD")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda content: content.update(format=3), "has format 3"),
        (lambda content: content.pop("hashes"), "damaged"),
        (lambda content: content.update(models={"../../../x": {}}), "outside its study"),
    ],
)
def test_an_unreadable_study_is_named(repo, edit, cause):
    edit_json(repo / "results/demo/study.json", edit)
    fails_clearly(diff(), "study.json in the working tree", cause)


def test_text_stays_text(repo):
    study(repo, rates=DROP, study={"name": "demo", "note": HOSTILE})
    markdown, terminal = diff("--md").stdout, diff().stdout
    assert markdown.count(r"&lt;b&gt;&amp;\_% \| \[x\](y) \`z\` \# =1+1  \[31m") == 2
    assert terminal.count("<b>&_% | [x](y) `z` # =1+1  [31m") == 2


def test_neither_keras_nor_dvc_is_imported(repo):
    study(repo, rates=DROP)
    found = histobench("diff", "--fail-on-regression", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in found.stderr.splitlines()}
    assert (found.returncode, "pandas" in imported) == (1, True)
    assert not imported & {"keras", "tensorflow", "jax", "dvc", "sklearn"}


def test_the_workflow_reports_a_regression_from_a_shallow_clone(repo, tmp_path):
    shutil.copytree(ROOT / ".dvc", repo / ".dvc", ignore=shutil.ignore_patterns("cache", "tmp"))
    shutil.copy(ROOT / "dvc.yaml", repo)
    shutil.copytree(
        ROOT / "studies/paper",
        repo / "studies/paper",
        symlinks=True,
        ignore=shutil.ignore_patterns("data", "models"),
    )
    commit(repo)
    results = study(repo, rates=DROP)
    edit_json(results.folder / "headline.json", lambda metrics: metrics.update({"x\r<b>\n<i>": 1}))
    commit(repo)
    clone, summary = tmp_path / "clone", tmp_path / "summary.md"
    git("clone", "--quiet", "--depth=2", repo.as_uri(), clone, cwd=tmp_path)
    (clone / ".venv").symlink_to(sys.prefix)

    workflow = YAML(typ="safe").load(ROOT / ".github/workflows/metrics-diff.yml")
    assert (workflow["on"], workflow["permissions"]) == ("pull_request", {"contents": "read"})
    install, *scripts = (step["run"] for step in workflow["jobs"]["diff"]["steps"] if "run" in step)
    assert install == "make setup"
    assert "${{" not in "".join(scripts)
    env = os.environ | {"GITHUB_STEP_SUMMARY": str(summary), "RUNNER_TEMP": str(tmp_path)}
    steps = [run("bash", "-eo", "pipefail", "-c", script, cwd=clone, env=env) for script in scripts]

    assert [(step.returncode, step.stdout + step.stderr) for step in steps] == [(1, ""), (0, "")]
    judged, listed = summary.read_text().split("### dvc metrics diff\n\n")
    assert "1 worse, 2 no change." in judged
    assert "mean_of_all" in listed
    assert "<i>" in listed
    assert all(line.startswith("    ") for line in listed.splitlines())
