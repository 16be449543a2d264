"""A study's copy of the pipeline: installed once, and refreshed where the user has not edited it."""

from pathlib import Path

from histobench.core.files import file_digest, read_json, write_json, write_text

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the pipeline inside the package; a checkout has it at its root.
PIPELINE = PACKAGE / "pipeline" if (PACKAGE / "pipeline").is_dir() else PACKAGE.parent.parent
RECORD = Path(".dvc/histobench.json")  # the digest of each file as it was installed
FORMAT_1 = Path(__file__).with_name("format1_pipeline.json")  # those of the release that kept no record


def install_pipeline(folder: Path) -> tuple[list[str], list[str]]:
    """Returns the files that were written or removed, and those that the user's edits kept as they are."""
    record = folder / RECORD
    installed: dict[str, str] = read_json(record if record.exists() else FORMAT_1)
    sources = [PIPELINE / "dvc.yaml", PIPELINE / ".dvcignore", *sorted(PIPELINE.glob("stages/*.py"))]
    shipped = {source.relative_to(PIPELINE).as_posix(): source for source in sources}
    refreshed, edited = [], []
    for name in sorted({*shipped, *installed}):
        target, source = folder / name, shipped.get(name)
        found, wanted = (file_digest(path) if path and path.exists() else None for path in (target, source))
        if found not in (wanted, installed.get(name), None):
            edited += [name] if source else []
            continue
        if found != wanted:
            refreshed.append(name)
            if source:
                write_text(target, source.read_text(encoding="utf-8"))
            else:
                target.unlink()
        installed = {key: value for key, value in (installed | {name: wanted or ""}).items() if value}
    write_json(record, installed)
    return refreshed, edited
