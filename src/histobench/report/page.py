"""The report as one HTML file."""

import jinja2

from histobench.report import methods, naming, reading
from histobench.report.findings.finding import Finding
from histobench.report.findings.summary import question
from histobench.report.glance import findings_scope
from histobench.study.stored import StoredStudy


def page(study: StoredStudy, findings: list[Finding], **content: object) -> str:
    said: set[str] = set()

    def once(text: str) -> str:
        is_new = text not in said
        said.add(text)
        return text * is_new

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("histobench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"once": once, "extract": lambda key, of: of[key]}
    return environment.get_template("report.html").render(
        content,
        study=study,
        findings=findings,
        naming=naming,
        tasks=reading.leading_tasks(study),
        question=question(study),
        scope=findings_scope(study),
        machines=methods.machines(study),
    )
