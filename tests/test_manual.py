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
README = (ROOT / "README.md").read_text()


def test_the_readmes_verdicts_are_the_committed_ones():
    claims = json.loads((ROOT / "results/kather/comparison.json").read_text())["claims"]
    assert len(claims) == 4
    for claim in claims:
        printed, ours, apart = (
            f"{100 * value:.1f}"
            for value in (claim["printed_value"], claim["rerun"]["value"], claim["patients_apart"]["value"])
        )
        cells = [printed, ours, claim["reproduces"]["verdict"], apart, claim["survives"]["verdict"]]
        assert f"| {claim['row']}, {claim['paper_task']} | {' | '.join(cells)} |" in README


@pytest.mark.parametrize("model", ["svm_ch", "model1_ch", "cnet", "probe", "probe_macenko"])
def test_the_readmes_sample_scores_are_the_committed_ones(model):
    scores = json.loads((ROOT / "results/sample/metrics.json").read_text())[model]["breakhis_100x"]
    sides = (f"{100 * scores[by]['balanced_accuracy']:.1f}" for by in ("image_kfold", "patient_kfold"))
    assert " → ".join(sides) in README


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
