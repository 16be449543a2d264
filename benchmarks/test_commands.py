"""`score` and `check-split` as processes and in Python, beside the short scripts that users write instead."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import histobench
from tests.helpers import run

MAX_MEGABYTES = 2000
# A child's peak starts at its parent's, so a small process stands in between.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), file=sys.stderr)
"""
SCRIPTS = {
    "score": """
import json, sys, pandas as pd
from sklearn import metrics as m
t = pd.read_csv(sys.argv[1])
for f in (m.balanced_accuracy_score, m.precision_score, m.recall_score, m.f1_score, m.matthews_corrcoef):
    f(t.y_true, t.y_pred)
m.roc_auc_score(t.y_true, t.prob_malignant)
print(json.dumps({"accuracy": {"value": round(m.accuracy_score(t.y_true, t.y_pred), 6)}}))
""",
    "check-split": """
import json, sys, pandas as pd
t = pd.read_csv(sys.argv[1])
names = t.path.str.extract(r"(?P<images>SOB_\\w+-(?P<slides>(?P<cases>\\d+-\\d+)[A-Z]*)-\\d+-\\d+)")
print(json.dumps({f"shared_{c}": int((t.split.groupby(names[c]).nunique() > 1).sum()) for c in names}))
""",
}
BASELINES = {"score": "a scikit-learn script without intervals", "check-split": "a pandas script"}


@pytest.fixture(scope="module", params=[(7_909, 70), (1_000_000, 5_000)], ids=["7909", "1000000"])
def tables(request, tmp_path_factory):
    """Generated rows with BreakHis names in Windows paths: their folder, number and accuracy."""
    count, cases = request.param
    rng = np.random.default_rng(0)
    case = rng.integers(cases, size=count)
    label = (case % 4 > 0).astype(int)
    probability = 1 / (1 + np.exp(-2 * rng.normal(2 * label - 1)))
    paths = [
        rf"C:\data\BreaKHis_v1\histology_slides\breast\SOB\100X\SOB_{'BM'[y]}_A-14-{c}-100-{row:03}.png"
        for row, (y, c) in enumerate(zip(label, case, strict=True))
    ]
    rows = pd.DataFrame({"path": paths, "y_true": label})
    predicted = (probability > 0.5).astype(int)
    is_test = np.where(case < 3, rng.random(count) < 0.5, case % 5 == 0)
    folder = tmp_path_factory.mktemp("tables")
    outputs = {"y_pred": predicted, "prob_benign": 1 - probability, "prob_malignant": probability}
    rows.assign(**outputs).to_csv(folder / "score.csv")
    rows.assign(split=np.where(is_test, "test", "train")).to_csv(folder / "check-split.csv")
    return folder, count, (label == predicted).mean()


@pytest.mark.parametrize("ours", [True, False], ids=["ours", "script"])
@pytest.mark.parametrize("command", SCRIPTS)
def test_whole_process(measure, tables, command, ours):
    folder, count, accuracy = tables
    program = [Path(sys.executable).with_name("histobench"), command, "--json"]
    peaks = {}

    def process():
        words = program if ours else [sys.executable, "-c", SCRIPTS[command]]
        result = run(sys.executable, "-c", PEAK, *words, folder / f"{command}.csv")
        peaks["megabytes"] = round(float(result.stderr.split()[-1]))
        return json.loads(result.stdout)

    work = f"histobench {command}, whole process, {count:,} rows"
    side = "ours" if ours else BASELINES[command]
    output = measure(work, side, process, rounds=5 if count < 10_000 else 1, our_peak=peaks)
    if command == "score":
        assert output["accuracy"]["value"] == pytest.approx(accuracy, abs=1e-6)
    else:
        assert [output[f"shared_{kind}"] for kind in ("images", "slides", "cases")] == [0, 3, 3]
    assert peaks["megabytes"] <= MAX_MEGABYTES


@pytest.mark.parametrize("ours", [True, False], ids=["ours", "script"])
@pytest.mark.parametrize("count", [2_000, 1_000_000])
def test_score_in_python(measure, count, ours):
    rng = np.random.default_rng(0)
    patient = rng.integers(70, size=count)
    label = patient % 2
    probability = 1 / (1 + np.exp(-rng.normal(2 * label - 1)))
    predicted = (probability > 0.5).astype(int)

    def auc():
        if ours:
            return histobench.score(label, predicted, probability, patient)["auc"]["value"]
        for name in (
            "balanced_accuracy_score",
            "precision_score",
            "recall_score",
            "f1_score",
            "matthews_corrcoef",
        ):
            getattr(metrics, name)(label, predicted)
        return metrics.roc_auc_score(label, probability)

    found = measure(
        f"histobench.score, {count:,} rows", "ours" if ours else BASELINES["score"], auc, rounds=3, warmup=1
    )
    assert found == pytest.approx(metrics.roc_auc_score(label, probability), abs=1e-6)
