"""`histobench show`."""

import json
import re

import pytest
from markdown_it import MarkdownIt

from tests.helpers import ROOT, histobench
from tests.report.studies import Page, table
from tests.studies import fails_clearly, succeed


def show(*arguments, **options):
    return succeed(histobench("show", *arguments, **options)).stdout


def test_each_form_has_the_numbers_of_the_tables(study):
    row = table(study.results, "scores").set_index(["Protocol", "Model"]).loc["patient_kfold", "cnet"]
    value, low, high = (row[f"Balanced accuracy{end}"] for end in ("", " low", " high"))
    cell = f"{value:.1f} ({low:.1f} to {high:.1f})"
    text = show(cwd=study.folder)
    assert re.search(rf"^C-Net +{re.escape(cell)} .* 1,234 +90.5 +2$", text, re.MULTILINE)
    assert re.search(
        r"^control: labels shuffled \(chance 50.0\) +49.0 \(44.0 to 54.0\) +87.0$", text, re.MULTILINE
    )
    assert text == show(study.results.folder) == show(study.folder, "--task", "demo")
    assert f"| C-Net | {cell} |" in show(study.folder, "--md")
    content = json.loads(show(study.folder, "--json"))
    ours = next(each for each in content["tasks"]["demo"]["rows"] if each["Model"]["value"] == "cnet")
    assert ours["By patient"] == pytest.approx({"value": value, "low": low, "high": high})
    assert all(finding["headline"] in study.page.text for finding in content["findings"])


@pytest.mark.parametrize("name", ["sample", "demo", "kather"])
def test_a_committed_study_fits_two_screens(name):
    if not (ROOT / "results" / name).exists():
        pytest.skip("the study's results are not here")
    lines = show(ROOT / "results" / name).splitlines()
    assert len(lines) < 80 and max(map(len, lines)) <= 120


def test_names_stay_text_and_long_ones_are_cut(odd_names):
    page = Page(MarkdownIt().enable("table").render(show(odd_names.folder, "--md")))
    assert not {"b", "script"} & page.tags and "table" in page.tags
    assert all(name in page.text for name in odd_names.names)
    assert max(map(len, show(odd_names.folder).splitlines())) <= 120


def test_a_study_of_the_first_release(format1_study):
    assert "balanced accuracy" in show(format1_study / "results/old")


def test_refusals(study, tmp_path):
    fails_clearly(histobench("show", tmp_path), "holds no study.json")
    fails_clearly(histobench("show", study.folder, "--task", "nothing"), "'nothing' is not one of demo")
    assert histobench("show", study.folder, "--md", "--json").returncode == 2
