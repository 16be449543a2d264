"""Audit the numbers that the two papers print."""

import os

from histobench.auditing.claims import PAPERS, load_claims
from histobench.auditing.documents import as_csv, as_markdown
from histobench.auditing.examine import examine
from histobench.core.files import write_json, write_text
from histobench.core.formats import FORMAT
from histobench.study.params import Params
from histobench.study.stage import run_stage


def main(params: Params) -> None:
    folder = params.paths.audit
    audits = [examine(load_claims(path)) for path in PAPERS]
    write_json(folder / "audit.json", {"format": FORMAT, "papers": audits})
    write_text(folder / "verdicts.csv", as_csv(audits))
    write_text(folder / "README.md", as_markdown(audits, _references(params)))


def _references(params: Params) -> str:
    docs = params.paths.project / "docs"
    if not (docs / "assumptions.md").exists():  # an installed package has no manual beside it
        return "In histobench's manual, docs/reference/audit.md gives the method and docs/reference/assumptions.md our readings."
    link = os.path.relpath(docs, params.paths.audit).replace(os.sep, "/").replace(" ", "%20")
    return f"See the [method]({link}/audit.md) and the [register of assumptions]({link}/assumptions.md)."


if __name__ == "__main__":
    run_stage(main)
