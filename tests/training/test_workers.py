import os
import signal
import subprocess
import sys
import time

import pytest
from distributed import Client, LocalCluster

from histobench.core import machine
from histobench.study.params_file import load_params
from histobench.study.training_params import Compute
from histobench.training.jobs import plan_jobs
from histobench.training.workers import run_all
from tests.helpers import ROOT, run
from tests.studies import copy_study, succeed

PREDICTIONS = "results/demo/predictions/net.csv"


def test_a_cluster_that_loses_a_worker_gives_the_local_predictions(prepared, trained, tmp_path):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        copy_study(prepared, tmp_path, compute={"scheduler": cluster.scheduler_address})
        pids = client.run(os.getpid)
        stage = subprocess.Popen([sys.executable, ROOT / "stages" / "train.py", "net"], cwd=tmp_path)
        busy = []
        while not busy and stage.poll() is None:
            time.sleep(0.1)
            busy = [worker for worker, tasks in client.processing().items() if tasks]
        os.kill(pids[busy[0]], signal.SIGKILL)
        assert stage.wait(timeout=300) == 0
    assert (tmp_path / PREDICTIONS).read_bytes() == (trained / PREDICTIONS).read_bytes()


def test_a_slurm_job_that_ends_early_is_replaced(prepared, tmp_path, monkeypatch):
    """Stand-ins for Slurm's commands start each job here, and end the first as its first run begins."""
    commands = {
        "sbatch": 'cp "$1" job$$.sh; setsid bash job$$.sh >/dev/null 2>&1 & echo "Submitted batch job $!"',
        "scancel": 'kill -9 -- "-$1"; true',
    }
    for name, script in commands.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    (tmp_path / "mine.py").write_text(
        "import os, sklearn.dummy\n"
        "def build():\n"
        "    if not os.path.exists('ended'):\n"
        "        os.mkdir('ended')\n"
        "        os.killpg(0, 9)\n"
        "    return sklearn.dummy.DummyClassifier()\n"
    )
    slurm = {
        "cores": 1,
        "memory": "2GB",
        "scheduler_options": {"host": "127.0.0.1"},
        "worker_extra_args": ["--host 127.0.0.1", "--no-dashboard"],
    }
    own = {"mine": {"kind": "sklearn", "input": "i", "file": "mine.py", "function": "build"}}
    copy_study(prepared, tmp_path, compute={"slurm": slurm}, own_models=own)
    monkeypatch.setenv("DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT", "1s")
    done = run(sys.executable, ROOT / "stages/train.py", "mine", cwd=tmp_path, timeout=200)
    assert "2 runs trained" in succeed(done).stdout
    assert len(list(tmp_path.glob("job*.sh"))) == 2


@pytest.fixture
def two_gpus(tmp_path, monkeypatch):
    """A stand-in for nvidia-smi."""
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU-a\necho GPU-b\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def test_each_gpu_gets_one_worker(prepared, two_gpus, tmp_path, monkeypatch):
    (tmp_path / "spy.py").write_text(
        "import os, time, pathlib\n"
        "def gpu(job):\n"
        "    folder = pathlib.Path(__file__).parent\n"
        "    (folder / f'{os.getpid()}.pid').touch()\n"
        "    while len(list(folder.glob('*.pid'))) < 2:\n"  # until the other worker has the other job
        "        time.sleep(0.05)\n"
        "    return os.environ['CUDA_VISIBLE_DEVICES']\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(prepared)
    import spy

    assert sorted(run_all(spy.gpu, plan_jobs(load_params(), "net"), Compute(), "spying")) == [
        "GPU-a",
        "GPU-b",
    ]


@pytest.mark.parametrize(("visible", "expected"), [("1", ["1"]), ("", []), ("-1", [])])
def test_the_users_choice_of_gpus_holds(two_gpus, monkeypatch, visible, expected):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert machine.gpus() == expected
