import os
import random
import signal
import subprocess
import time

from ruamel.yaml import YAML

from histobench.workspace.lock_file import remove_if_broken
from tests.studies import ENVIRONMENT, new_study, stages_run

KILLS = 20
# Seconds after its start within which a stage may be killed, in the order of the pipeline.
WINDOWS = {
    "generate@demo": 0.8, "ingest@demo": 0.8, "split@patient_kfold": 1, "features": 1.5, "train@net": 6,
    "train@lda": 3, "evaluate": 1, "report": 2,
}  # fmt: skip


def kill_during(stages, delay, folder):
    """Kill `dvc repro` and its children a share `delay` into the first of `stages` to start. Returns it."""
    remove_if_broken(folder / "dvc.lock")
    with subprocess.Popen(
        ["dvc", "repro"],
        cwd=folder,
        env=ENVIRONMENT | {"PYTHONUNBUFFERED": "1"},
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        output = ""
        for line in process.stdout:
            output += line
            for stage in stages_run(line) & set(stages):
                time.sleep(delay * WINDOWS[stage])
                os.killpg(process.pid, signal.SIGKILL)
                return stage
    assert process.returncode == 0, output
    return None


def test_twenty_kills_end_in_the_results_of_an_uninterrupted_run(reproduced, tmp_path):
    folder = new_study(tmp_path / "study")
    rng, stages = random.Random(0), list(WINDOWS)
    killed = []
    while len(killed) < KILLS:
        place = len(killed) * len(stages) // KILLS
        stage = kill_during(stages[place:], rng.random(), folder)
        if stage:
            killed.append(stage)
        else:  # it outran the kills
            (folder / "results/demo/report.html").unlink()
    assert len(set(killed)) >= 5
    assert kill_during([], 0, folder) is None

    for name in ("predictions/net.csv", "predictions/lda.csv", "metrics.json"):
        ours, expected = (study / "results/demo" / name for study in (folder, reproduced))
        assert ours.read_bytes() == expected.read_bytes()
    for stage in ("generate@demo", "features", "train@net"):
        ours, expected = (YAML().load(study / "dvc.lock")["stages"][stage] for study in (folder, reproduced))
        assert ours["outs"][0]["md5"] == expected["outs"][0]["md5"]
