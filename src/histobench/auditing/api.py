"""`histobench.audit`."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from histobench.auditing.claims import SUFFIXES, Context, load_claims, shipped_papers
from histobench.auditing.examine import examine
from histobench.auditing.results import PaperAudit
from histobench.auditing.writing.documents import as_text
from histobench.auditing.writing.review import as_review
from histobench.core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class Audit(list[dict[str, Any]]):
    """An entry per row, as in the command's JSON. It prints as the command's text."""

    def __init__(self, papers: list[PaperAudit], advice: list[str]) -> None:
        super().__init__(row.model_dump() for paper in papers for row in paper.rows)
        self.papers = papers
        self.advice = advice

    @property
    def review(self) -> str:
        """A Markdown paragraph per finding, for a referee report."""
        return as_review(self.papers)

    def text(self, width: int | None = None) -> str:
        return "\n".join([as_text(self.papers, width), *self.advice])

    def __repr__(self) -> str:
        return self.text()


def audit(
    source: "str | PathLike[str] | pd.DataFrame | None" = None,
    *,
    classes: int | None = None,
    folds: int | None = None,
    fold_sizes: str | None = None,
    mean: bool = False,
    test_size: int | None = None,
    positives: int | None = None,
    negatives: int | None = None,
    min_size: int | None = None,
    max_size: int | None = None,
    table: str | int | None = None,
) -> Audit:
    """Check whether printed metrics can be true.

    `source` is a file, a DataFrame, text of several lines, or a shipped paper's name. Without it, all
    shipped papers are audited. The keywords are the command's options. Bad input raises InputError.
    """
    options = {
        "classes": classes, "folds": folds, "fold_sizes": fold_sizes, "mean": mean or None,
        "test_size": test_size, "positives": positives, "negatives": negatives,
        "min_size": min_size, "max_size": max_size,
    }  # fmt: skip
    if paths := _claims_files(source):
        if given := next(
            (name for name, value in (options | {"table": table}).items() if value is not None), None
        ):
            raise InputError(
                f"{_option(given)} goes with a table: claims files, as the papers' are, state this themselves"
            )
        return Audit([examine(load_claims(path)) for path in paths], [])
    from histobench.auditing.reading import documents

    if isinstance(source, str) and "\n" in source:
        name, grids = "text", documents.pasted_tables(source)
    elif isinstance(source, str | PathLike):
        name, grids = str(source), documents.file_tables(Path(source))
    else:
        name, grids = "DataFrame", documents.frame_tables(source)
    known = _known(options, name)
    claims, found = documents.read_document(grids, name, known, None if table is None else str(table))
    paper = examine(claims, found)
    advice = []
    sizes = {(t.place, row.name): t.context(row) for t in claims.tables if not t.report for row in t.rows}
    fitted = (sizes.get((row.table, row.row)) for row in paper.rows if row.verdict == "possible")
    if any(
        each and not (each.counts or each.sizes.stated_limit or each.positives or each.negatives)
        for each in fitted
    ):
        advice.append(
            "Where no size is known, `possible` is weak: a test set of any size may fit. Give --test-size."
        )
    if len(claims.tables) > 1 and known.given():
        advice.append(
            f"The options were applied to all {len(claims.tables)} tables. To pick one, give --table."
        )
    return Audit([paper], advice)


def _claims_files(source: object) -> list[Path]:
    papers = shipped_papers()
    if source is None:
        return list(papers.values())
    if not isinstance(source, str | PathLike) or "\n" in str(source):
        return []
    if str(source) in papers and not Path(source).is_file():
        return [papers[str(source)]]
    return [Path(source)] if Path(source).suffix.lower() in SUFFIXES else []


def _option(key: object) -> str:
    return "--" + str(key).replace("_", "-")


def _known(options: dict[str, Any], source: str) -> Context:
    try:
        known = Context.model_validate(options)
        sizes = known.sizes
    except ValidationError as error:
        raise InputError(f"{_option(error.errors()[0]['loc'][0])}: {error.errors()[0]['msg']}") from None
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None
    if (known.classes or 2) > 2 and (sizes.positives or sizes.negatives):
        raise InputError(f"positives and negatives are two classes, not {known.classes}. Give --test-size")
    if known.mean and known.folds == 1:
        raise InputError("--mean and --folds 1 contradict each other: one test set is no mean")
    return known
