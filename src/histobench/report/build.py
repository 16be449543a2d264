"""A study's report: the page, and its tables, figures and plot data as files."""

import shutil
from collections.abc import Callable, Iterable
from typing import Any

import jinja2
import pandas as pd

from histobench.auditing.documents import summary
from histobench.core.files import write_json, write_text
from histobench.core.stored_csv import write_csv
from histobench.datasets.sources.places import dataset_folder
from histobench.report import (
    audit_tables,
    errors,
    figures,
    leakage_figure,
    run_tables,
    score_tables,
    svg,
    words,
)
from histobench.report.findings import findings
from histobench.report.plot_data import LEARNED, dvc_plots, learning_curves, roc_curves
from histobench.report.study import Study
from histobench.report.table import FORMATS, Table
from histobench.reproduction.comparison import compare
from histobench.study.params import Params
from histobench.study.results import Results, read_versioned


def write_report(params: Params) -> None:
    results = Results(params.paths.results)
    study, comparison = Study(results), compare(results, params.audit.margin)
    papers = read_versioned(params.paths.audit / "audit.json")["papers"] if study.has_papers_data else []
    curves, roc = learning_curves(study), roc_curves(study)
    images = {task: errors.image_errors(study, task) for task in study.tasks}
    tables, drawn = _tables(study, comparison, papers, images), _figures(study, curves, roc)
    pictures = {
        task: errors.thumbnails(rows, dataset_folder(params.all_datasets[params.tasks[task].dataset]))
        for task, rows in images.items()
        if params.report.embed_images
    }
    page = _page(
        study=study,
        findings=findings(study, comparison, papers),
        tables=tables,
        figures=drawn,
        pictures=pictures,
        comparison=comparison,
        papers=papers,
    )

    folder = results.folder
    for name in ("tables", "figures", "plots"):  # nothing stays of a task or model that is gone
        shutil.rmtree(folder / name, ignore_errors=True)
    for name, like in tables.items():
        for suffix, render in FORMATS.items() if like else ():
            write_text(folder / "tables" / f"{name}.{suffix}", render(like, study.note))
    for name, by_task in drawn.items():
        for place, (task, figure) in enumerate(by_task.items()):
            write_text(
                folder / "figures" / (f"{name}-{task}.svg" if place else f"{name}.svg"),
                figure.svg(study.note),
            )
    for path, rows in dvc_plots(study, curves, roc):
        write_csv(folder / "plots" / path, rows)
    write_json(folder / "comparison.json", comparison)
    write_text(folder / "report.html", page)


def _tables(
    study: Study, comparison: dict[str, Any], papers: list[dict[str, Any]], images: dict[str, pd.DataFrame]
) -> dict[str, list[Table]]:
    """By the name of their files."""
    tasks = study.tasks
    test_sets = [(task, protocol) for task in tasks for protocol in study.protocols(task)]
    paired = [test_set for test_set in test_sets if score_tables.pairs(study, *test_set)]
    return {
        "scores": [score_tables.scores(study, *each) for each in test_sets],
        "cnet_metrics": [score_tables.cnet_metrics(study, *each) for each in test_sets],
        "nahid_kong_metrics": [score_tables.nahid_kong_metrics(study, *each) for each in test_sets],
        "networks_against_classical": [
            score_tables.networks_against_classical(study, *each) for each in paired
        ],
        "leakage": [score_tables.leakage(study, task) for task in tasks if study.gaps(task)],
        "claims": [table for p in papers for table in audit_tables.claims(study, comparison, p["paper"])],
        "counts": audit_tables.counts(study, comparison) if papers else [],
        "errors_by_subtype": [
            table for task in tasks for table in errors.by_subtype(study, task, images[task])
        ],
        "errors_by_patient": [
            table for task in tasks for table in errors.by_group(study, task, images[task])
        ],
        "worst_images": [table for task in tasks for table in errors.worst_images(study, task, images[task])],
        "timing": [run_tables.timing(study, task) for task in tasks if run_tables.timed_models(study, task)],
        "parameters": run_tables.parameters(study),
        "tuning": [run_tables.tuning(study, model) for model in study.params["tuning"]],
    }


def _figures(study: Study, curves: pd.DataFrame, roc: pd.DataFrame) -> dict[str, dict[str, svg.Figure]]:
    """By the name of their files, then by task."""

    def each(
        draw: Callable[..., svg.Figure | None], tasks: Iterable[str], *data: Any
    ) -> dict[str, svg.Figure]:
        return {task: figure for task in tasks if (figure := draw(study, task, *data))}

    return {
        "leakage": each(leakage_figure.leakage, filter(study.gaps, study.tasks)),
        **{metric: each(figures.learning, study.tasks, curves, metric) for metric in LEARNED},
        "roc": each(figures.roc, study.tasks, roc),
        "reliability": each(figures.reliability, study.tasks),
        "confusion": each(figures.confusion, study.tasks),
        "cost": each(figures.cost, study.tasks),
    }


def _page(**content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("histobench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"audit_summary": summary, "counted": words.counted}
    return environment.get_template("report.html").render(content)
