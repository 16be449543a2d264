"""What dvc.yaml, .dvcignore and the Makefile promise, without running a study."""

import shutil
import sys

import pytest
from dvc.repo import Repo
from ruamel.yaml import YAML

from histobench.core.owned import written
from tests.helpers import ROOT, histobench, raw_params, run, stage, write_params
from tests.stand_ins import stand_ins
from tests.studies import fails_clearly, succeed


def test_dvc_empties_no_output():
    for name, each in YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"].items():
        for out in each.get("do", each)["outs"]:
            assert isinstance(out, dict) and all(flags.get("persist") for flags in out.values()), (name, out)


def test_a_checkout_keeps_the_users_files_beside_models_and_features(trained, tmp_path):
    """`dvc exp run` starts with one."""
    succeed(histobench("init", tmp_path))
    folders = ["data/features", "models/net", "models/lda"]
    for folder in folders:
        shutil.copytree(trained / folder, tmp_path / folder)
    YAML().dump({"stages": {"all": {"cmd": "true", "outs": folders}}}, tmp_path / "dvc.yaml")
    ours = [tmp_path / folder / name for folder in folders for name in written(tmp_path / folder)]
    mine = [tmp_path / folder / "notes.txt" for folder in folders]
    with Repo(str(tmp_path)) as repo:
        repo.commit(force=True)
        for file in ours:
            file.unlink()
        for file in mine:
            file.write_text("mine")
        repo.checkout(force=True)
    assert [file for file in mine + ours if not file.exists()] == []


def test_the_audit_replaces_no_readme_of_the_users(tmp_path):
    write_params(tmp_path, paths=raw_params()["paths"] | {"audit": "notes"})
    (readme := tmp_path / "notes/README.md").parent.mkdir()
    readme.write_text("mine")
    done = stage("audit", cwd=tmp_path)
    assert readme.read_text() == "mine"
    fails_clearly(done, "README.md", "paths.audit")


@pytest.mark.parametrize(
    ("target", "study"), [("repro", "."), ("kather", "studies/kather"), ("paper", "studies/paper")]
)
def test_make_removes_an_empty_lock_file_before_dvc_reads_it(tmp_path, monkeypatch, target, study):
    (tmp_path / study).mkdir(parents=True, exist_ok=True)
    for name in ("dvc.yaml", f"{study}/dvc.lock"):
        (tmp_path / name).touch()
    scripts = {"python": f'exec "{sys.executable}" "$@"', "dvc": "test ! -e dvc.lock", "histobench": ""}
    stand_ins(tmp_path, monkeypatch, scripts)
    succeed(run("make", "-f", ROOT / "Makefile", "--old-file=setup", f"BIN={tmp_path}", target, cwd=tmp_path))
    assert not (tmp_path / study / "dvc.lock").exists()
