import sys

import pandas as pd
import pytest

from histobench.inputs.shared.settings import Input
from tests.helpers import run
from tests.inputs.contract import NAMES, hold_to_contract


def required_keys(kind, folder):
    if kind == "table":
        pd.DataFrame({"image": NAMES, "f0": [0.5, 0.1, 0.3, 0.9, 0.2]}).to_csv(folder / "t.csv", index=False)
        return {"file": folder / "t.csv"}
    return {"image_size": 20} if kind == "image" else {}


@pytest.mark.parametrize("kind", sorted(set(Input.kinds()) - {"encoder"}))  # which encoders/ holds to it
def test_every_kind_keeps_the_contract(kind, tmp_path):
    hold_to_contract(Input.parse({"kind": kind, **required_keys(kind, tmp_path)}), tmp_path)


def test_loading_the_kinds_imports_nothing_heavy():
    program = (
        "import sys; from histobench.inputs.shared.settings import Input; "
        "[Input.named(kind) for kind in Input.kinds()]; print(*sys.modules)"
    )
    loaded = set(run(sys.executable, "-c", program).stdout.split())
    assert "histobench.inputs.encoder" in loaded
    assert not loaded & {"numba", "cv2", "scipy", "pandas", "torch", "huggingface_hub"}
