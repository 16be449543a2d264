"""Each command as a whole process, and each function of the API, on a small and a large generated input."""

import shutil
from random import Random

import pandas as pd
import pytest

import histobench as api
from histobench.auditing.arithmetic.search import find_matrix
from tests.auditing.printing import CNET, print_row, random_matrix
from tests.helpers import histobench, write_params
from tests.studies import ENVIRONMENT, TINY, dvc, edit_params, git, succeed

PATIENTS = 20
RUN = "demo/patient_kfold/repeat0-fold0-seed0"
COMMANDS = {
    "init --data": "init scratch/study --data data/raw/demo",
    "doctor": "doctor",
    "plan": "plan",
    "show": "show",
    "diff": "diff HEAD~1",
    "predict, a network": f"predict models/net/{RUN} data/raw/demo",
    "predict, LDA": f"predict models/lda/{RUN} data/raw/demo",
    "export, a network": f"export models/net/{RUN} scratch/net.keras",
    "export, LDA": f"export models/lda/{RUN} scratch/lda.skops",
    "score": "score results/demo/predictions/net.csv",
    "check-split with pixels": "check-split results/demo/splits/patient_kfold.csv --images data/raw/demo",
    "audit": "audit printed.csv --classes 2 --folds 1",
}
FUNCTIONS = {
    "load": lambda: api.load().scores,
    "load, with predictions": lambda: api.load().predictions,
    "score": lambda: api.score("results/demo/predictions/net.csv"),
    "check_split": lambda: api.check_split("results/demo/splits/patient_kfold.csv"),
    "audit": lambda: find_matrix.cache_clear() or api.audit("printed.csv", classes=2, folds=1),
}


@pytest.fixture(scope="module", params=[200, 10_000])
def study(request, tmp_path_factory):
    """Two commits of the tests' tiny models on so many images, and a printed row for every twenty."""
    folder = tmp_path_factory.mktemp("interfaces") / "study"
    succeed(histobench("init", folder))
    generated = TINY["generated"]["demo"] | {
        "patients": PATIENTS,
        "images_per_patient": request.param // PATIENTS,
    }
    write_params(folder, **TINY | {"generated": {"demo": generated}, "compute": {}})
    for seed in (0, 1):
        edit_params(folder, training=TINY["training"] | {"seed": seed})
        dvc("repro", cwd=folder)
        git("add", ".", cwd=folder)
        git("commit", "-m", f"Seed {seed}", cwd=folder)
    random = Random(0)
    rows = [print_row(random_matrix(random), CNET) for _ in range(request.param // 20)]
    pd.DataFrame(rows).to_csv(folder / "printed.csv", index=False)
    return folder, request.param


@pytest.mark.parametrize("name", COMMANDS)
def test_command(measure, study, name):
    folder, images = study
    shutil.rmtree(folder / "scratch", ignore_errors=True)
    (folder / "scratch").mkdir()
    words = COMMANDS[name].split()
    work = f"histobench {name}, study of {images:,} images"
    assert succeed(measure(work, "ours", lambda: histobench(*words, cwd=folder, env=ENVIRONMENT))).stdout


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(measure, study, name, monkeypatch):
    folder, images = study
    monkeypatch.chdir(folder)
    work = f"histobench.{name}, study of {images:,} images"
    assert len(measure(work, "ours", FUNCTIONS[name], rounds=3, warmup=1))
