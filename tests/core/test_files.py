import errno

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from histobench.core.errors import InputError, plain_errors
from histobench.core.files import write_json
from histobench.core.formulas import guarded, unguarded
from histobench.core.owned import LEDGER, rewritten
from histobench.core.stored_csv import read_csv, write_csv


def write(folder, *names):
    with rewritten(folder) as fresh:
        for name in names:
            (fresh / name).parent.mkdir(exist_ok=True)
            (fresh / name).write_text("ours")


def files(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*")} - {LEDGER}


def test_our_stale_files_go_and_the_users_stay(tmp_path):
    write(tmp_path, "a.md", "old/b.md", "mixed/c.md")
    (tmp_path / "mine.md").write_text("mine")
    (tmp_path / "mixed/mine.md").write_text("mine")
    write(tmp_path, "a.md", "new.md")
    assert files(tmp_path) == {"a.md", "new.md", "mine.md", "mixed", "mixed/mine.md"}


def test_a_failure_leaves_the_folder_as_it_was(tmp_path):
    write(tmp_path / "out", "a.md")
    with pytest.raises(InputError), rewritten(tmp_path / "out") as fresh:
        (fresh / "b.md").write_text("half")
        raise InputError
    assert files(tmp_path) == {"out", "out/a.md", f"out/{LEDGER}"}


def test_a_ledger_reaches_no_file_outside_its_folder(tmp_path):
    (tmp_path / "outside.txt").write_text("mine")
    write_json(
        tmp_path / "out" / LEDGER, ["../outside.txt", str(tmp_path / "outside.txt"), "link/outside.txt"]
    )
    (tmp_path / "out/link").symlink_to(tmp_path)
    write(tmp_path / "out", "a.md")
    assert (tmp_path / "outside.txt").exists()


def test_stored_text_is_no_formula_and_reads_back(tmp_path):
    table = pd.DataFrame(
        {"image": ["=1+1.png", "@a.png", "'=b.png", "c.png"], "group": ["-7", "+x", "NA", "-a"]}
    )
    write_csv(tmp_path / "t.csv", table)
    assert (tmp_path / "t.csv").read_text().split() == [
        "image,group", "'=1+1.png,-7", "'@a.png,'+x", "''=b.png,NA", "c.png,'-a",
    ]  # fmt: skip
    assert read_csv(tmp_path / "t.csv").equals(table)


def test_formulas_are_quoted_and_numbers_are_not():
    cells = ["=1+1", " @A1", "-1+1", "-0.5", "+2e-3", "a=b"]
    assert list(map(guarded, cells)) == ["'=1+1", "' @A1", "'-1+1", "-0.5", "+2e-3", "a=b"]


@given(st.text("'=+-@ 1a.", max_size=5))
def test_guarding_loses_nothing(text):
    assert unguarded(guarded(text)) == text


@pytest.mark.parametrize(
    ("fault", "status", "said"),
    [(OSError(errno.ENOSPC, "No space left"), 2, "the disk is full"), (KeyboardInterrupt(), 130, "Stopped")],
)
def test_a_full_disk_and_ctrl_c_get_a_plain_message(capsys, fault, status, said):
    with pytest.raises(SystemExit) as stop, plain_errors():
        raise fault
    assert stop.value.code == status
    assert said in capsys.readouterr().err
