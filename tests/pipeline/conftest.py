import pytest

from tests.studies import dvc, git, new_study


@pytest.fixture(scope="session")
def reproduced(tmp_path_factory):
    """The tiny study after `dvc repro` and a commit. Tests copy it."""
    folder = new_study(tmp_path_factory.mktemp("reproduced") / "study")
    dvc("repro", cwd=folder)
    git("add", ".", cwd=folder)
    git("commit", "-m", "Run the study", cwd=folder)
    return folder
