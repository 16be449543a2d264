import json
import re

import pytest

from tests.helpers import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "CONTRIBUTING.md",
    *sorted(ROOT.glob("docs/**/*.md")),
]


def test_the_readmes_table_is_the_committed_sample_study():
    metrics = json.loads((ROOT / "results/sample/metrics.json").read_text())

    def cell(model):
        scores = metrics[model]["breakhis_100x"]
        return " → ".join(f"{100 * scores[by]['accuracy']:.1f}" for by in ("image_kfold", "patient_kfold"))

    readme = (ROOT / "README.md").read_text()
    assert f"gives {cell('cnet')};" in readme
    for name in ("ch", "cl", "i", "df", "dc"):
        row = " | ".join(cell(f"{kind}_{name}") for kind in ("model1", "model2", "lda", "svm"))
        assert re.search(rf"^\| {name.upper()}: [^|]+\| {re.escape(row)} \|$", readme, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
