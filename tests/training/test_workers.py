import os
import signal
import subprocess
import sys
import time

import pytest
from distributed import Client, LocalCluster

from histobench.core import machine
from histobench.core.errors import InputError
from histobench.study.params_file import load_params
from histobench.study.training_params import Compute
from histobench.training.jobs import plan_jobs
from histobench.training.workers import run_all
from tests.helpers import ROOT, run, stage
from tests.stand_ins import break_driver, stand_ins
from tests.studies import copy_study, fails_clearly, succeed

PREDICTIONS = "results/demo/predictions/net.csv"
SLURM = {
    "cores": 1,
    "memory": "2GB",
    "scheduler_options": {"host": "127.0.0.1"},
    "worker_extra_args": ["--host 127.0.0.1", "--no-dashboard"],
}


def test_a_cluster_that_loses_a_worker_gives_the_local_predictions(prepared, trained, tmp_path):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        copy_study(prepared, tmp_path, compute={"scheduler": cluster.scheduler_address})
        pids = client.run(os.getpid)
        running = subprocess.Popen([sys.executable, ROOT / "stages" / "train.py", "net"], cwd=tmp_path)
        busy = []
        while not busy and running.poll() is None:
            time.sleep(0.1)
            busy = [worker for worker, tasks in client.processing().items() if tasks]
        os.kill(pids[busy[0]], signal.SIGKILL)
        assert running.wait(timeout=300) == 0
    assert (tmp_path / PREDICTIONS).read_bytes() == (trained / PREDICTIONS).read_bytes()


def test_a_slurm_job_that_ends_early_is_replaced(prepared, tmp_path, monkeypatch):
    """Stand-ins for Slurm's commands start each job here, and end the first as its first run begins."""
    start = 'cp "$1" job$$.sh; setsid bash job$$.sh >/dev/null 2>&1 & echo "Submitted batch job $!"'
    stand_ins(tmp_path, monkeypatch, {"sbatch": start, "scancel": 'kill -9 -- "-$1"; true'})
    (tmp_path / "mine.py").write_text(
        "import os, sklearn.dummy\n"
        "def build():\n"
        "    if not os.path.exists('ended'):\n"
        "        os.mkdir('ended')\n"
        "        os.killpg(0, 9)\n"
        "    return sklearn.dummy.DummyClassifier()\n"
    )
    own = {"mine": {"kind": "sklearn", "input": "ch", "file": "mine.py", "function": "build"}}
    copy_study(prepared, tmp_path, compute={"slurm": SLURM}, own_models=own)
    monkeypatch.setenv("DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT", "1s")
    done = run(sys.executable, ROOT / "stages/train.py", "mine", cwd=tmp_path, timeout=200)
    assert "2 runs trained" in succeed(done).stdout
    scripts = [path.read_text() for path in tmp_path.glob("job*.sh")]
    assert len(scripts) == 2
    assert all("tls://127.0.0.1" in script and "--tls-key" in script for script in scripts)
    assert not list(tmp_path.rglob("*tls*"))


def test_a_slurm_job_that_never_starts_is_an_error(prepared, tmp_path, monkeypatch):
    stand_ins(tmp_path, monkeypatch, {"sbatch": "echo Submitted batch job 7", "scancel": "true"})
    copy_study(prepared, tmp_path, compute={"slurm": SLURM, "timeout": 1})
    fails_clearly(stage("train", "lda", cwd=tmp_path), "no worker for 1 s", "squeue")


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["terminal", "stage alone"])
def test_ctrl_c_stops_a_stage_at_once(prepared, tmp_path, send):
    (tmp_path / "mine.py").write_text(
        "import os, pathlib, time\n"
        "def build():\n"
        "    pathlib.Path(f'{os.getpid()}.pid').touch()\n"
        "    time.sleep(600)\n"
    )
    own = {"mine": {"kind": "sklearn", "input": "ch", "file": "mine.py", "function": "build"}}
    copy_study(prepared, tmp_path, own_models=own, compute={"workers": 1})
    command = [sys.executable, ROOT / "stages/train.py", "mine"]
    running = subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    while not list(tmp_path.glob("*.pid")) and running.poll() is None:
        time.sleep(0.05)
    send(running.pid, signal.SIGINT)
    said = running.communicate(timeout=60)[1]
    assert running.returncode == 130
    assert "Traceback" not in said
    with pytest.raises(ProcessLookupError):
        os.kill(int(next(tmp_path.glob("*.pid")).stem), 0)


def test_a_failing_driver_stops_training_unless_the_cpu_is_asked_for(prepared, tmp_path, monkeypatch):
    break_driver(tmp_path, monkeypatch)
    done = stage("train", "net", cwd=copy_study(prepared, tmp_path), workers=True)
    fails_clearly(done, "NVIDIA driver", "version mismatch", "compute.device")
    succeed(stage("train", "lda", cwd=tmp_path, workers=True))
    assert machine.gpus("cpu") == []


def test_a_gpu_that_is_asked_for_must_exist(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(InputError, match="no NVIDIA GPU"):
        machine.gpus("gpu")


@pytest.fixture
def two_gpus(tmp_path, monkeypatch):
    stand_ins(tmp_path, monkeypatch, {"nvidia-smi": "echo GPU-a; echo GPU-b"})
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def test_a_gpu_that_the_backend_cannot_use_stops_training(prepared, two_gpus, tmp_path):
    done = stage("train", "net", cwd=copy_study(prepared, tmp_path), workers=True)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert all(words in done.stderr for words in ("cannot use it", "no GPU found", "compute.device"))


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
