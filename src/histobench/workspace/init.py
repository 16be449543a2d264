"""Making a new study from the pipeline that ships with the package."""

import shutil
import subprocess
from pathlib import Path

from histobench.core.errors import InputError
from histobench.core.files import write_text
from histobench.study.params_file import PARAMS_FILE
from histobench.workspace.new_params import new_params

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the pipeline inside the package; a checkout has it at its root.
PIPELINE = PACKAGE / "pipeline" if (PACKAGE / "pipeline").is_dir() else PACKAGE.parent.parent
LINK = Path("src/histobench")  # to the installed package, so that DVC sees its code change
IGNORED = ("__pycache__/", ".partial-*", ".work/", "dvc_plots/", "/data/", "/models/", f"/{LINK}")


def init_study(folder: Path, data: Path | None) -> list[str]:
    """Make a study in `folder`, or link an existing one to this installation. Returns notes for the user."""
    if (folder / PARAMS_FILE).exists() and (folder / ".dvc").exists():
        is_checkout = (folder / LINK).exists() and not (folder / LINK).is_symlink()
        if data or is_checkout:
            raise InputError(f"{folder}: is a study already. Edit its {PARAMS_FILE}, or name a new folder")
        notes = [
            f"{file}: differs from this installation's. To replace it, delete it and run init again."
            for file in _install_pipeline(folder)
        ]
        return [*notes, f"{folder}: linked to this installation."]
    if folder.exists() and any(path.name != ".git" for path in folder.iterdir()):
        raise InputError(f"{folder}: is not empty. Name a new folder")
    if data and not data.exists():
        raise InputError(f"{data}: no such file or folder")
    params, notes = new_params((PIPELINE / PARAMS_FILE).read_text(encoding="utf-8"), folder, data)
    write_text(folder / PARAMS_FILE, params)
    write_text(folder / ".gitignore", "\n".join(IGNORED) + "\n")
    write_text(folder / ".dvc" / "config", "[core]\n    analytics = false\n    check_update = false\n")
    write_text(folder / ".dvc" / ".gitignore", "/config.local\n/tmp\n/cache\n")
    write_text(folder / ".gitattributes", "# DVC hashes bytes, so git must keep line ends.\n* -text\n")
    shutil.copyfile(PIPELINE / ".dvcignore", folder / ".dvcignore")
    _install_pipeline(folder)
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    return [*notes, f"{folder}: a new study. Read its {PARAMS_FILE}, then run `dvc repro` there."]


def _install_pipeline(folder: Path) -> list[Path]:
    """Copy the files that the study lacks, and return those that it has in another version."""
    differing = []
    for source in (PIPELINE / "dvc.yaml", *sorted(PIPELINE.glob("stages/*.py"))):
        target, text = folder / source.relative_to(PIPELINE), source.read_text(encoding="utf-8")
        if not target.exists():
            write_text(target, text)
        elif target.read_text(encoding="utf-8") != text:
            differing.append(target)
    (folder / LINK).parent.mkdir(exist_ok=True)
    (folder / LINK).unlink(missing_ok=True)
    (folder / LINK).symlink_to(PACKAGE)
    return differing
