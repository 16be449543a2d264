"""Making a new study from the pipeline that ships with the package, or bringing one up to date."""

import subprocess
from pathlib import Path

from histobench.core.errors import InputError
from histobench.core.files import write_text
from histobench.study.params_file import PARAMS_FILE
from histobench.workspace.new_params import new_params
from histobench.workspace.pipeline_files import PIPELINE, install_pipeline

IGNORED = ("__pycache__/", ".partial-*", ".work/", "dvc_plots/", "/data/", "/models/")


def init_study(folder: Path, data: Path | None, encoder: str | None = None) -> list[str]:
    """Returns notes for the user."""
    if (folder / PARAMS_FILE).exists() and (folder / ".dvc").exists():
        if data or encoder or folder.resolve() == PIPELINE:
            raise InputError(f"{folder}: is a study already. Edit its {PARAMS_FILE}, or name a new folder")
        return _refresh(folder)
    if folder.exists() and any(path.name != ".git" for path in folder.iterdir()):
        raise InputError(f"{folder}: is not empty. Name a new folder")
    if data and not data.exists():
        raise InputError(f"{data}: no such file or folder")
    params, notes = new_params((PIPELINE / PARAMS_FILE).read_text(encoding="utf-8"), folder, data, encoder)
    write_text(folder / PARAMS_FILE, params)
    if not _is_in_git(folder):
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    write_text(folder / ".gitignore", "\n".join(IGNORED) + "\n")
    write_text(folder / ".dvc" / "config", "[core]\n    analytics = false\n    check_update = false\n")
    write_text(folder / ".dvc" / ".gitignore", "/config.local\n/tmp\n/cache\n")
    write_text(folder / ".gitattributes", "# DVC hashes bytes, so git must keep line ends.\n* -text\n")
    install_pipeline(folder)
    return [*notes, f"{folder}: a new study. Read its {PARAMS_FILE}, then run `dvc repro` there."]


def _refresh(folder: Path) -> list[str]:
    refreshed, edited = install_pipeline(folder)
    notes = [
        f"{folder / name}: edited, so it stays. For this version's, move it away and run init again."
        for name in edited
    ]
    done = f"refreshed {len(refreshed)} of the pipeline's files" if refreshed else "nothing to refresh"
    return [*notes, f"{folder}: {done}."]


def _is_in_git(folder: Path) -> bool:
    """Whether a repository would track the study. check-ignore exits 0 if ignored, and 128 outside one."""
    asked = subprocess.run(["git", "check-ignore", "--quiet", PARAMS_FILE], cwd=folder, capture_output=True)
    return asked.returncode == 1
