from types import SimpleNamespace

from tests.helpers import histobench, write_params
from tests.stand_ins import break_driver
from tests.studies import TINY, succeed


def states(result):
    return {line.split()[1]: line.split()[0] for line in result.stdout.splitlines()}


def test_a_sound_machine_passes_before_any_data_exists(tmp_path):
    write_params(tmp_path, **TINY)
    found = states(succeed(histobench("doctor", cwd=tmp_path)))
    assert found == dict.fromkeys(["Python", "backend", "driver", "net", "memory", "disk", "data"], "ok")
    assert [path.name for path in tmp_path.iterdir()] == ["params.yaml"]


def test_every_fault_is_named_in_one_go(tmp_path, monkeypatch):
    break_driver(tmp_path, monkeypatch)
    monkeypatch.setenv("KERAS_BACKEND", "torch")
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=10**6))
    write_params(tmp_path, **TINY | {"generated": {}})
    result = histobench("doctor", cwd=tmp_path)
    assert result.returncode == 1
    failed = {name for name, state in states(result).items() if state == "FAILED"}
    assert failed == {"backend", "driver", "disk", "data"}
    assert "version mismatch" in result.stdout


def test_a_network_that_cannot_take_a_step_fails(tmp_path):
    models = {"cnet": {"kind": "cnet", "input": "ch", "learning_rate": 0.001}}
    write_params(tmp_path, **TINY | {"models": models})
    result = histobench("doctor", cwd=tmp_path)
    assert (result.returncode, states(result)["cnet"]) == (1, "FAILED")
    assert "at least 64" in result.stdout
