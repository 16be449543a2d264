"""A study's report: the page, and its tables, figures and plot data as files."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from histobench.auditing.results import PaperAudit, read_audits
from histobench.core.files import write_json, write_text
from histobench.core.owned import rewritten
from histobench.core.stored_csv import write_csv
from histobench.datasets.sources.places import dataset_folder
from histobench.report import papers, plot_data, reading
from histobench.report.figures.diagnostics import Diagnostics
from histobench.report.figures.drawing import Chart, styled
from histobench.report.figures.inline import Gallery, Shown
from histobench.report.figures.overview import overview
from histobench.report.glance import Glance
from histobench.report.methods import Methods
from histobench.report.page import page
from histobench.report.plot_data import Frames
from histobench.report.tables import claims, differences, runs, scores
from histobench.report.tables.errors import Errors
from histobench.report.tables.formats import FORMATS
from histobench.report.tables.table import Table
from histobench.reproduction.comparison import compare
from histobench.reproduction.results import COMPARISON, Comparison
from histobench.study.params import Params
from histobench.study.stored import StoredStudy, read_study

REPORT = "report.html"
_FEWEST_COLUMNS = 3  # of a paper's table, for ours to be set like it


def write_report(params: Params) -> None:
    folder = params.paths.results
    study, audits = read_study(folder), read_audits(params.paths.audit)
    comparison = compare(study, params.audit, audits)
    audits = [audit for audit in audits if audit.paper in comparison["papers"]]
    predictions = plot_data.main_predictions(study)
    curves, roc = plot_data.learning_curves(study), plot_data.roc_curves(study, predictions)
    errors = [Errors(study, task, predictions[task]) for task in reading.leading_tasks(study)]
    pictures = {
        each.task: each.thumbnails(dataset_folder(params.all_datasets[each.dataset.name]))
        for each in errors
        if params.report.embed_images
    }
    tables, gallery = _tables(study, comparison, audits, errors), Gallery()
    glance, methods = Glance(study, comparison), Methods(study, audits)

    with rewritten(folder / "figures") as fresh, styled():
        figures = _write_figures(study, curves, roc, gallery, fresh)
    with rewritten(folder / "tables") as fresh:
        for name, like in tables.items():
            for suffix, render in FORMATS.items() if like else ():
                write_text(fresh / f"{name}.{suffix}", render(like, study.note))
    with rewritten(folder / "plots") as fresh:
        for path, rows in plot_data.dvc_plots(study, curves, roc):
            write_csv(fresh / path, rows)
    write_json(folder / COMPARISON, comparison)
    write_text(folder / "methods.md", methods.markdown())
    content = {"tables": tables, "figures": figures, "gallery": gallery, "pictures": pictures}
    write_text(folder / REPORT, page(study, glance.findings, audits=audits, methods=methods, **content))
    print(f"\n{glance.headline()}\nThe report: {(folder / REPORT).resolve()}")


def _tables(
    study: StoredStudy, comparison: Comparison, audits: list[PaperAudit], errors: list[Errors]
) -> dict[str, list[Table]]:
    """By the name of their files."""
    tasks = reading.leading_tasks(study)
    tests = [(task, protocol) for task in tasks for protocol in study.protocols_of(task)]
    of_two = [test for test in tests if len(study.tasks[test[0]].classes) == 2]
    return {
        "scores": [scores.scores(study, *test) for test in tests],
        "per_class": [table for test in tests for table in scores.per_class(study, *test)],
        **{
            f"{name}_metrics": [scores.in_papers_columns(study, *test, paper) for test in of_two]
            for name, paper in papers.shipped().items()
            if len(papers.printed_metrics(paper)) >= _FEWEST_COLUMNS
        },
        "networks_against_classical": [
            table for test in tests for table in differences.networks_against_estimators(study, *test)
        ],
        "leakage": [differences.leakage(study, task) for task in tasks if reading.gaps(study, task)],
        "controls": [table for task in tasks for table in differences.controls(study, task)],
        "claims": [table for audit in audits for table in claims.claims(study, comparison, audit)],
        "counts": claims.counts(study, comparison),
        "errors_by_subtype": [table for each in errors for table in each.by_subtype()],
        "errors_by_patient": [table for each in errors for table in each.by_group()],
        "worst_images": [table for each in errors for table in each.worst_images()],
        "timing": [table for task in tasks for table in runs.timing(study, task)],
        "parameters": runs.parameters(study),
        "tuning": [runs.tuning(study, model) for model in study.params["tuning"]],
    }


def _write_figures(
    study: StoredStudy, curves: Frames, roc: Frames, gallery: Gallery, folder: Path
) -> dict[str, dict[str, Shown]]:
    """By the name of their files, then by task."""
    shown: dict[str, dict[str, Shown]] = defaultdict(dict)
    for task in reading.scored_tasks(study):
        for name, draw in _drawings(study, task, curves, roc):
            if chart := draw():
                stem = folder / (f"{name}-{task}" if shown[name] else name)
                write_text(Path(f"{stem}.svg"), svg := chart.svg())
                chart.write_pdf_and_png(stem)
                shown[name][task] = gallery.show(chart, svg)
    return shown


def _drawings(
    study: StoredStudy, task: str, curves: Frames, roc: Frames
) -> Iterator[tuple[str, Callable[[], Chart | None]]]:
    of_task = Diagnostics(study, task)
    yield "leakage" if reading.gaps(study, task) else "scores", partial(overview, study, task)
    yield from ((metric, partial(of_task.learning, curves[task], metric)) for metric in plot_data.LEARNED)
    yield "roc", partial(of_task.roc, roc[task])
    yield from {
        "reliability": of_task.reliability,
        "confusion": of_task.confusion,
        "cost": of_task.cost,
    }.items()
