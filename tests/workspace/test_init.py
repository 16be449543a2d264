import pytest

from histobench.workspace.lock_file import remove_if_broken
from histobench.workspace.pipeline_files import PIPELINE
from tests.helpers import histobench
from tests.studies import git, succeed


def test_a_study_inside_a_repository_gets_no_second_one(tmp_path):
    git("init", cwd=tmp_path)
    (tmp_path / ".gitignore").write_text("ignored/\n")
    for name in ("tracked", "ignored"):
        succeed(histobench("init", tmp_path / name))
    assert not (tmp_path / "tracked/.git").exists()
    assert (tmp_path / "ignored/.git").exists()


def test_init_again_restores_what_is_missing_and_keeps_edits(tmp_path):
    succeed(histobench("init", tmp_path))
    (tmp_path / "stages/train.py").write_text("# mine")
    (tmp_path / "stages/tune.py").unlink()
    assert "train.py: edited" in succeed(histobench("init", tmp_path)).stdout
    assert (tmp_path / "stages/train.py").read_text() == "# mine"
    assert (tmp_path / "stages/tune.py").read_text() == (PIPELINE / "stages/tune.py").read_text()


def test_an_upgrade_refreshes_the_files_that_the_user_has_not_edited(format1_study):
    (format1_study / "stages/split.py").write_text("# mine")
    params = (format1_study / "params.yaml").read_bytes()
    said = succeed(histobench("init", ".", cwd=format1_study)).stdout
    assert [line.partition(":")[0] for line in said.splitlines()] == ["stages/split.py", "."]
    assert (format1_study / "stages/split.py").read_text() == "# mine"
    assert (format1_study / "params.yaml").read_bytes() == params
    assert not (format1_study / "stages/features_own.py").exists()
    for name in ("dvc.yaml", "stages/train.py", "stages/survey.py"):
        assert (format1_study / name).read_text() == (PIPELINE / name).read_text()


@pytest.mark.parametrize(
    ("text", "stays"),
    [
        ("", False),
        ("schema: '2.0'\nstages:\n  a:\n    cm", False),
        ("schema: '2.0'\nstages:\n  a:\n    cmd: b\n", True),
        ("<<<<<<< HEAD\nschema: '2.0'\n=======\n", True),
    ],
)
def test_only_a_lock_file_cut_short_is_removed(tmp_path, text, stays):
    (tmp_path / "dvc.lock").write_text(text)
    remove_if_broken(tmp_path / "dvc.lock")
    assert (tmp_path / "dvc.lock").exists() == stays


@pytest.mark.parametrize(("text", "stays"), [("", False), ("{}", True)])
def test_so_is_the_projects_list_of_files_in_use(tmp_path, text, stays):
    (in_use := tmp_path / ".dvc/tmp/rwlock").parent.mkdir(parents=True)
    in_use.write_text(text)
    remove_if_broken(tmp_path / "studies/mine/dvc.lock")
    assert in_use.exists() == stays
