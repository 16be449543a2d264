"""DVC does not follow imports, so each stage's deps must name all the code that it runs."""

import ast
from pathlib import Path

import grimp
import pytest
from ruamel.yaml import YAML

from tests.helpers import ROOT

STAGES = {name: stage.get("do", stage) for name, stage in YAML().load(ROOT / "dvc.yaml")["stages"].items()}
PROJECT = "${paths.project}/"


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("histobench", cache_dir=None)


@pytest.mark.parametrize("name", sorted(set(STAGES) - {"download"}))  # a checksum decides its output
def test_deps_are_the_packages_that_a_stage_imports(graph, name):
    script = STAGES[name]["cmd"].split()[1].removeprefix(PROJECT)
    imported = {
        f"{node.module}.{alias.name}" if f"{node.module}.{alias.name}" in graph.modules else node.module
        for node in ast.walk(ast.parse((ROOT / script).read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("histobench")
        for alias in node.names
    }
    modules = imported.union(*map(graph.find_upstream_modules, imported))
    used = {Path(script), *(Path("src", *module.split(".")).with_suffix(".py") for module in modules)}
    used = {file for file in used if (ROOT / file).exists()}  # not packages, whose __init__ is a docstring
    deps = [Path(dep.removeprefix(PROJECT)) for dep in STAGES[name]["deps"] if dep.startswith(PROJECT)]
    assert not {file for file in used if not any(map(file.is_relative_to, deps))}, "imported, but no dep"
    assert not [dep for dep in deps if not any(file.is_relative_to(dep) for file in used)], "never imported"


@pytest.mark.parametrize("study", ["sample", "paper"])
def test_every_study_shares_the_one_pipeline(study):
    assert (ROOT / "studies" / study / "dvc.yaml").read_text() == (ROOT / "dvc.yaml").read_text()
