"""Where an encoder's files lie, and which revision they are. The hub is asked only for what is not here."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from histobench.core.errors import InputError
from histobench.core.files import digest, file_digest, read_json

if TYPE_CHECKING:
    from histobench.inputs.encoder import Settings

# Neither code nor pickles are ever fetched.
PATTERNS = ["config.json", "*processor_config.json", "model*.safetensors", "model.safetensors.index.json"]


class Weights(NamedTuple):
    folder: Path
    revision: str


def locate(settings: "Settings") -> Weights:
    folder = settings.folder
    if folder is None:
        name = settings.model.removeprefix("hf-hub:").removeprefix("hf_hub:")  # as timm's cards write it
        folder = _snapshot(name, settings.revision)
        _require_whole(folder, name)
        return Weights(folder, folder.name)
    if not folder.is_dir():
        raise InputError(f"{folder.absolute()}: is no folder. An encoder's holds config.json and its weights")
    _require_whole(folder, str(folder))
    files = sorted(file for pattern in PATTERNS for file in folder.glob(pattern))
    revision = digest([(file.name, _hash(file.resolve(), file.stat().st_mtime_ns)) for file in files])[:40]
    if settings.revision not in (None, revision):
        raise InputError(f"{folder}: its files are revision {revision}, not the recorded {settings.revision}")
    return Weights(folder, revision)


@cache
def _hash(file: Path, modified: int) -> str:
    return file_digest(file)


def _missing(folder: Path) -> list[str]:
    index = folder / "model.safetensors.index.json"
    weights = (
        sorted(set(read_json(index)["weight_map"].values())) if index.exists() else ["model.safetensors"]
    )
    return [name for name in ["config.json", *weights] if not (folder / name).exists()]


def _require_whole(folder: Path, name: str) -> None:
    if missing := _missing(folder):
        remedy = ". Other formats can run code: save the model as safetensors in a folder, and name that"
        raise InputError(f"{name}: has no {missing[0]}" + (remedy if "safetensors" in missing[0] else ""))


def _snapshot(name: str, revision: str | None) -> Path:
    from huggingface_hub import errors, snapshot_download

    def fetch(cached: bool) -> Path:
        return Path(
            snapshot_download(name, revision=revision, allow_patterns=PATTERNS, local_files_only=cached)
        )

    try:
        with suppress(errors.LocalEntryNotFoundError):
            if not _missing(folder := fetch(cached=True)):
                return folder
        return fetch(cached=False)
    except errors.GatedRepoError:
        cause = f"is gated. Ask for access at https://huggingface.co/{name}, then run `hf auth login`"
    except errors.RevisionNotFoundError:
        cause = f"has no revision '{revision}'"
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        cause = (
            "is neither a folder nor a model on the Hugging Face hub. For a private one, run `hf auth login`"
        )
    except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError) as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        cause = f"cannot be downloaded ({reason}). Check your access, or name a folder that holds it"
    raise InputError(f"the encoder {name} {cause}")
