"""Audit the numbers that the shipped papers print, and those of the study's own claims files."""

import os
from pathlib import Path

from histobench.auditing.claims import claims_file, load_claims, shipped_papers
from histobench.auditing.examine import examine
from histobench.auditing.results import StoredAudit
from histobench.auditing.writing.documents import as_csv, as_markdown
from histobench.core.errors import InputError
from histobench.core.files import write_json, write_text
from histobench.core.owned import rewritten, written
from histobench.study.params import Params
from histobench.study.stage import run_stage


def main(params: Params) -> None:
    _require_no_namesake(params.paths.audit)
    paths = dict.fromkeys([*shipped_papers().values(), *map(claims_file, params.audit.claims or [])])
    audits = [examine(load_claims(path)) for path in paths]
    with rewritten(params.paths.audit) as folder:
        write_json(folder / "audit.json", StoredAudit(papers=audits).model_dump())
        write_text(folder / "verdicts.csv", as_csv(audits))
        write_text(folder / "README.md", as_markdown(audits, _references(params)))


def _require_no_namesake(folder: Path) -> None:
    """The user names this folder, and may well have a README in it."""
    if written(folder) or (folder / "audit.json").exists():  # the first release listed no files
        return
    for path in filter(Path.exists, (folder / "README.md", folder / "verdicts.csv")):
        raise InputError(f"{path}: the audit would replace it. Move it away, or change `paths.audit`")


def _references(params: Params) -> str:
    docs = params.paths.project / "docs" / "reference"
    if not (docs / "assumptions.md").exists():  # an installed package has no manual beside it
        return "In histobench's docs/reference/, audit.md gives the method and assumptions.md our readings."
    link = os.path.relpath(docs, params.paths.audit).replace(os.sep, "/").replace(" ", "%20")
    return f"See the [method]({link}/audit.md) and the [register of assumptions]({link}/assumptions.md)."


if __name__ == "__main__":
    run_stage(main)
