from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    topic: str  # a word or two, which the page sets before the headline
    headline: str
    lines: list[str]
    section: str  # the id of the evidence on the page
