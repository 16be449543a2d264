"""Findings as paragraphs for a referee report."""

from collections.abc import Iterator

from histobench.auditing.arithmetic.quantities import UNAVERAGED
from histobench.auditing.arithmetic.verdicts import IF_TWO_CLASSES, UNLESS_UNLIKE
from histobench.auditing.reading.names import any_metric
from histobench.auditing.results import NOT_CHECKED, REPORT_ROW, Explanation, PaperAudit, RowAudit
from histobench.tables.markup import markdown_text

_FORMULAS = {
    "accuracy": "({tp} + {tn}) / ({tp} + {fn} + {fp} + {tn})",
    "precision": "{tp} / ({tp} + {fp})",
    "npv": "{tn} / ({tn} + {fn})",
    "recall": "{tp} / ({tp} + {fn})",
    "specificity": "{tn} / ({tn} + {fp})",
    "fpr": "{fp} / ({fp} + {tn})",
    "fnr": "{fn} / ({fn} + {tp})",
    "f1": "2 x {tp} / (2 x {tp} + {fn} + {fp})",
    "balanced_accuracy": "({tp} / ({tp} + {fn}) + {tn} / ({tn} + {fp})) / 2",
    "mcc": "({tp} x {tn} - {fp} x {fn}) / sqrt(({tp} + {fp})({tp} + {fn})({tn} + {fp})({tn} + {fn}))",
}
_MOST_CELLS = 10  # of a row, to be quoted whole
_REQUEST = "Could the authors check these figures, or say how they were computed?"


def as_review(papers: list[PaperAudit]) -> str:
    blocks = []
    for paper in papers:
        blocks += [f"## {markdown_text(paper.paper)}"] * (len(papers) > 1)
        blocks += list(_paragraphs(paper)) or [f"No inconsistency was found. {paper.summary}"]
    return "\n\n".join(blocks)


def _paragraphs(paper: PaperAudit) -> Iterator[str]:
    pages = {table.place: table.where for table in paper.found if table.where not in table.place}
    others = [check for check in paper.findings if check.check != NOT_CHECKED]
    for row in paper.rows:
        if row.verdict == "impossible":
            own = [
                c
                for c in others
                if c.place == f"{row.table}, {row.row}" and c.check in ("complement", "accuracy range")
            ]
            others = [check for check in others if check not in own]
            page = f" ({pages[row.table]})" if len(paper.found) > 1 and row.table in pages else ""
            causes = [f"{check.text}." for check in own if check.text not in row.reason]
            yield _paragraph(f"{row.table}{page}, {row.row}", _row_sentences(row, causes))
        elif row.reason.endswith(UNLESS_UNLIKE):
            question = "Could the authors say how each was averaged?"
            yield _paragraph(f"{row.table}, {row.row}", [f"{row.reason}.", question])
    for check in others:
        text = f"The paper {check.text}" if check.text.startswith("gives") else check.text
        text = f"This row {text}" if text.startswith("repeats") else text
        yield _paragraph(check.place, [f"{text}.", "Could the authors check this?"])


def _paragraph(place: str, sentences: list[str]) -> str:
    return f"**{markdown_text(place.rstrip('.'))}.** {markdown_text(' '.join(sentences))}"


def _row_sentences(row: RowAudit, causes: list[str]) -> list[str]:
    shown = row.printed if len(row.printed) <= _MOST_CELLS or not row.suspects else row.suspects
    cells = ", ".join(f"{column} {row.printed[column]}" for column in shown)
    sentences = [f"The table gives {cells}, and I could not reconcile these figures.", *causes]
    first = row.explanations[0] if row.explanations else None
    relation, *_ = row.reason.partition(IF_TWO_CLASSES)
    if first and first.matrix and relation == row.reason:
        sentences += _arithmetic(row, first)
    else:
        sentences.append(f"{relation[0].upper() + relation[1:] if relation.startswith('no ') else relation}.")
    return [*sentences, f"I assumed {row.assumed}.", _REQUEST]


def _arithmetic(row: RowAudit, explanation: Explanation) -> list[str]:
    assert explanation.matrix
    averaging = explanation.reading.averaging if explanation.reading else UNAVERAGED
    values = []
    for column, printed, value in row.blame:
        metric = any_metric(column)
        is_plain = metric and not metric.average and averaging == UNAVERAGED and row.row != REPORT_ROW
        formula = (
            f"{_FORMULAS[metric.rate].format(**dict(explanation.matrix))}, or " if metric and is_plain else ""
        )
        values.append(f"{column} is {formula}{value} rather than {printed}")
    how = "" if averaging == UNAVERAGED else f" (with {averaging})"
    sentences = [
        f"The other figures agree with {explanation.matrix}{how}, for which {', and '.join(values)}."
    ]
    if others := [column for column in row.suspects if column not in explanation.would_fit]:
        sentences.append(f"The slip may instead lie in {' or '.join(others)}.")
    return sentences
