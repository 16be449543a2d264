"""What the report takes from the claims files that ship with histobench."""

from collections.abc import Iterator
from functools import cache

from histobench.auditing.claims import Claims, load_claims, shipped_papers
from histobench.auditing.reading.names import metric_named
from histobench.methods.shared.network import Network
from histobench.methods.shared.settings import Method
from histobench.reproduction.matching import models_like
from histobench.study.stored import StoredStudy


@cache
def shipped() -> dict[str, Claims]:
    return {name: load_claims(path) for name, path in shipped_papers().items()}


def printed_metrics(claims: Claims) -> list[str]:
    """The columns of the paper's widest table of its own results."""
    tables = (table for table in claims.tables if not table.quoted)
    return max(([name for name in map(metric_named, table.columns) if name] for table in tables), key=len)


def origins(study: StoredStudy) -> Iterator[tuple[str, Claims, str]]:
    """Each of the study's models that is a paper's, with that paper and its name there."""
    for claims in shipped().values():
        for name in claims.models:
            yield from ((model, claims, name) for model in models_like(study, claims, name))


def full_size(study: StoredStudy, model: str, task: str, shape: list[int]) -> int | None:
    """The parameters of the paper's network, with the paper's side of an image."""
    for claims, name in ((claims, name) for ours, claims, name in origins(study) if ours == model):
        method = Method.parse(study.models[model].settings | claims.models[name].settings)
        theirs = sorted(claims.tasks.values(), key=lambda each: each.dataset != study.dataset(task).kind)
        side = theirs[0].image_size
        if isinstance(method, Network) and len(shape) == 3:
            classes = len(study.tasks[task].classes)
            return method.parameters((side or shape[0], side or shape[1], shape[2]), classes)
    return None
