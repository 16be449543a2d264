"""What each stage depends on that DVC cannot see: the code that it imports, libraries, the backend, settings
that have defaults, and files behind links. A stage runs again when its key changes.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from histobench.core import code
from histobench.core.errors import InputError
from histobench.core.files import digest, file_digest, read_json, write_json
from histobench.core.libraries import library_versions
from histobench.core.owned import rewritten
from histobench.core.store import KEYS
from histobench.methods.shared.settings import Method, OwnFile
from histobench.study.params import Params
from histobench.training import own_files
from histobench.training.identity import method_code, method_sources
from histobench.training.passes import last_pass
from histobench.training.runtime import BACKENDS

Key = dict[str, Any]
# These sections say where things are, and how they are shown.
_NOT_SCORED = {"paths", "generated", "downloads", "compute", "audit", "report"}


def write_keys(params: Params) -> None:
    with rewritten(KEYS) as folder:
        for name, key in stage_keys(params):
            write_json(folder / f"{name}.json", key)


def stage_keys(params: Params) -> Iterator[tuple[str, Key]]:
    def stage(script: str, kinds: Iterable[str] = ()) -> Key:
        return _code(params.paths.project / "stages" / f"{script}.py", kinds)

    for script in ("generate", "split", "predictions_own"):
        yield script, stage(script)
    # The checksum decides what a download gives, whatever the code.
    copies = [each.own_copy for each in params.downloads.values() if each.own_copy]
    yield "download", {"copies": _contents(copies)}
    for name, dataset in params.all_datasets.items():
        yield (
            f"ingest/{name}",
            stage("ingest", [type(dataset).__module__]) | {"linked": _linked(dataset.path)},
        )

    inputs = {f"{name}/{dataset}": params.input(name, dataset) for name, dataset in params.used_inputs}
    yield (
        "features",
        stage("features", [type(each).__module__ for each in inputs.values()])
        | {
            "inputs": {name: each.model_dump(mode="json") for name, each in inputs.items()},
            "files": _contents(file for each in inputs.values() for file in each.files),
        },
    )

    training = {"code": stage("train")["code"], "pass": last_pass()}  # each model has its own libraries
    models = {name: _model(params, name, settings) for name, settings in params.trained_models.items()}
    for name, key in models.items():
        yield f"train/{name}", training | key
    for name in params.tuning:
        yield f"tune/{name}", stage("tune") | models[name]

    methods = [f"{Method.package}.{kind}" for kind in Method.kinds()]
    cheap = {name: models[name] for name, settings in params.trained_models.items() if settings.cheap}
    controlled = [module for module in methods if Method.named(module.rpartition(".")[2]).cheap]
    controls = {"settings": params.controls.model_dump(), "models": cheap}
    yield "controls", stage("controls", [*controlled, "histobench.training.estimators"]) | controls
    yield "evaluate", stage("evaluate") | {"params": digest(params.model_dump(exclude=_NOT_SCORED))}
    claims = {"claims": params.audit.claims, "files": _contents(map(Path, params.audit.claims or []))}
    layouts = [type(dataset).__module__ for dataset in params.all_datasets.values()]
    for script in ("audit", "report"):
        yield script, stage(script, [*methods, *layouts]) | claims


def _code(script: Path, kinds: Iterable[str]) -> Key:
    own = code.read_code(script)
    modules = [*own.imports, *kinds]
    return {
        "code": digest(own.fingerprint, code.fingerprint(*modules), code.data_files(*modules))[:16],
        "libraries": library_versions(code.libraries(*modules) - set(BACKENDS)),
    }


def _model(params: Params, name: str, settings: Method) -> Key:
    key = {"settings": settings.model_dump(mode="json"), "method": method_code(settings)}
    if isinstance(settings, OwnFile):
        from histobench.study.results import Results  # its pandas would add a third to every survey

        with suppress(InputError, FileNotFoundError):
            facts = read_json(Results(params.paths.results).facts_file(name))
            if changed := own_files.changed(facts.get("reads", {})):
                key["changed"] = changed
    return key | {"sources": method_sources(settings)}


def _contents(paths: Iterable[Path]) -> dict[str, str]:
    """A file by its bytes, and a folder, which may hold gigabytes of weights, by sizes and times."""
    existing = (path for path in paths if path.exists())
    return {str(path): file_digest(path) if path.is_file() else digest(_stamps(path)) for path in existing}


def _linked(folder: Path) -> str:
    """DVC does not look into a linked folder."""
    below = (Path(parent, name) for parent, folders, _ in os.walk(folder) for name in folders)
    return digest([_stamps(link) for link in sorted(filter(Path.is_symlink, below))])


def _stamps(folder: Path) -> list[tuple[str, int, int]]:
    stamps, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        for path in (Path(parent, name) for name in sorted(names)):
            with suppress(FileNotFoundError):
                status = path.stat()
                stamps.append((path.as_posix(), status.st_size, status.st_mtime_ns))
    return stamps
