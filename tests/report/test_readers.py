"""The outputs in the programs that read them: a browser, LaTeX, Markdown, a spreadsheet and DVC."""

import csv
import json
import re
import shutil
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

from tests.helpers import ROOT, run
from tests.report.studies import Page
from tests.studies import dvc, git

CLIPPED_LABELS = """() => [...document.querySelectorAll("svg text")].filter(text => {
    const inner = text.getBoundingClientRect(), outer = text.ownerSVGElement.getBoundingClientRect();
    return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.bottom > outer.bottom + 1;
}).map(text => text.textContent)"""


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture(params=["study", "odd_names", "eight_classes", "sample"])
def report_file(request):
    if request.param != "sample":
        return request.getfixturevalue(request.param).results.folder / "report.html"
    committed = ROOT / "results/sample/report.html"
    return committed if committed.exists() else pytest.skip("the sample study's results are not here")


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_in_a_browser(browser, report_file, width):
    address = report_file.as_uri()
    page, requests, faults = browser.new_page(viewport={"width": width, "height": 800}), [], []
    page.on("request", lambda each: requests.append(each.url))
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.goto(address)
    assert page.locator("h2").first.inner_text() == "Findings"
    figure = page.locator("figure").first.locator("svg").first.bounding_box()
    assert figure["width"] > 330
    assert figure["y"] < 400 or width == 375
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(CLIPPED_LABELS) == []
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    assert (requests, faults) == ([address], [])


def test_on_a_phone_a_claim_shows_our_result(browser, study):
    page = browser.new_page(viewport={"width": 375, "height": 800})
    page.goto((study.results.folder / "report.html").as_uri())
    boxes = [cell.bounding_box() for cell in page.locator("td[data-label='Patients apart']").all()]
    assert boxes and all(box["x"] + box["width"] <= 375 for box in boxes)
    assert page.locator("#scores .hint").first.is_visible()


def test_in_the_dark_the_figures_turn_light(browser, study):
    page = browser.new_page(color_scheme="dark")
    page.goto((study.results.folder / "report.html").as_uri())

    def level(selector, attribute):
        colour = page.locator(selector).first.evaluate(f"each => getComputedStyle(each).{attribute}")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    assert level("body", "backgroundColor") < 40
    assert level("#findings svg text", "fill") > 150


def test_printing_leaves_out_what_is_folded(browser, study):
    page = browser.new_page(viewport={"width": 690, "height": 1000})  # A4 within its margins
    page.goto((study.results.folder / "report.html").as_uri())
    page.emulate_media(media="print")
    assert page.locator("nav").is_hidden() and page.locator("summary").first.is_hidden()
    assert sum(page.locator("#findings").bounding_box()[key] for key in ("y", "height")) < 1000
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("[...document.querySelectorAll('table')].every(each => each.checkVisibility())")
    assert page.evaluate("document.documentElement.scrollWidth") == 690


def test_figure_files_stand_alone(browser, odd_names):
    page = browser.new_page()
    for path in odd_names.results.folder.glob("figures/*.svg"):
        page.goto(path.as_uri())
        assert page.evaluate(CLIPPED_LABELS) == [], path
        text = "".join(ElementTree.parse(path).getroot().itertext())
        assert all(name in text for name in (*odd_names.names, "$a$"))


def test_names_stay_text_in_html_and_markdown(odd_names):
    markup, formula = odd_names.names
    markdown = "\n".join(path.read_text() for path in odd_names.results.folder.glob("tables/*.md"))
    for page in (odd_names.page, Page(MarkdownIt().enable("table").render(markdown))):
        assert not {"b", "script"} & page.tags
        for text in (
            f"{markup} is positive",
            f"{formula}{markup}p1",
            f"{markup}long",
            f"{formula}|s ({formula}",
        ):
            assert text in page.text
        assert "</style><script>alert(1)</script> \\input{x} | $a$" in page.text


def test_no_cell_is_a_formula(odd_names):
    folder = odd_names.results.folder
    files = [*folder.glob("tables/*.csv"), *folder.glob("plots/*/*/*.csv")]
    cells = {cell for path in files for row in csv.reader(path.read_text().splitlines()) for cell in row}
    assert {"'=1+1", "<b>&_%"} <= cells
    assert [cell for cell in cells if re.match(r"[=+@]|-\D", cell)] == []


def test_latex_compiles(study, odd_names, tmp_path):
    tables = [
        path for each in (study, odd_names) for path in sorted(each.results.folder.glob("tables/*.tex"))
    ]
    body = "\n\\clearpage\n".join(path.read_text() for path in tables)
    head = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "all.tex").write_text(f"{head}\n{body}\n\\end{{document}}")
    latex = run(program("pdflatex"), "-halt-on-error", "-draftmode", "all.tex", cwd=tmp_path, input="")
    assert latex.returncode == 0, latex.stdout[-2000:]
    assert r"=1+1\textless{}b\textgreater{}\&\_\%p1" in body


def test_dvc_draws_the_plots(study, tmp_path):
    shutil.copytree(study.folder, tmp_path, dirs_exist_ok=True)
    shutil.copy(ROOT / "dvc.yaml", tmp_path)
    shutil.copytree(ROOT / ".dvc", tmp_path / ".dvc", ignore=shutil.ignore_patterns("cache", "tmp"))
    git("init", cwd=tmp_path)
    shown = json.loads(dvc("plots", "show", "--json", cwd=tmp_path))
    assert not shown.get("errors")
    assert len(shown["data"]) == 3 * 3 + 2 * 5  # three curves a network; ROC and confusion of each model

    def points(kind):
        plot = shown["data"][f"results/demo/plots/{kind}/demo-patient_kfold/cnet.csv"][0]
        return plot["content"]["data"]["values"]

    assert {(point["epoch"], point["field"]) for point in points("loss")} == {
        (epoch, part) for epoch in "1234" for part in ("train", "validation")
    }
    assert (points("roc")[-1]["fpr"], points("roc")[-1]["recall"]) == ("1.0", "1.0")
    assert abs(len(points("confusion")) - 360) <= 2  # a mean over seeds, rounded cell by cell
