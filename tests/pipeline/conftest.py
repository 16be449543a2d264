import shutil

import pytest

from tests.studies import dvc, git, new_study, once


@pytest.fixture(scope="session")
def reproduced(tmp_path_factory):
    """The tiny study after `dvc repro` and a commit. Tests copy it."""

    def reproduce(folder):
        dvc("repro", cwd=new_study(folder))
        git("add", ".", cwd=folder)
        git("commit", "-m", "Run the study", cwd=folder)

    return once(tmp_path_factory, "reproduced", reproduce)


@pytest.fixture
def study(reproduced, tmp_path):
    return shutil.copytree(reproduced, tmp_path / "study", symlinks=True)
