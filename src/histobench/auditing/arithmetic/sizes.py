"""What is known of the size of a test set."""

from dataclasses import asdict, dataclass
from functools import cached_property

DEFAULT_MAX_SIZE = 100_000  # assumed when nothing is known
LARGEST_SIZE = 1_000_000


@dataclass(frozen=True)
class Sizes:
    positives: int | None = None
    negatives: int | None = None
    test_size: int | None = None
    min_size: int | None = None
    max_size: int | None = None

    def __post_init__(self) -> None:
        smallest, largest = self.total
        if largest > LARGEST_SIZE:
            raise ValueError(f"the audit searches test sets of at most {LARGEST_SIZE:,} images")
        if smallest > largest:
            given = (f"{name.replace('_', ' ')} {count:,}" for name, count in asdict(self).items() if count)
            raise ValueError(f"no test set of two classes has {' and '.join(given)}")

    @property
    def stated_limit(self) -> int | None:
        both = self.positives and self.negatives and self.positives + self.negatives
        return min(filter(None, (both, self.test_size, self.max_size)), default=None)

    @cached_property
    def total(self) -> tuple[int, int]:
        """The smallest and the largest size."""
        smallest = max((self.positives or 1) + (self.negatives or 1), self.test_size or 0, self.min_size or 0)
        return smallest, self.stated_limit or max(DEFAULT_MAX_SIZE, min(2 * smallest, LARGEST_SIZE))

    @cached_property
    def classes(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """The fewest and most positives, and negatives."""
        smallest, largest = self.total

        def span(own: int | None, other: int | None) -> tuple[int, int]:
            if own:
                return own, own
            return (smallest - other, largest - other) if other else (1, largest - 1)

        return span(self.positives, self.negatives), span(self.negatives, self.positives)

    @cached_property
    def swapped(self) -> "Sizes":
        return Sizes(self.negatives, self.positives, self.test_size, self.min_size, self.max_size)

    def __str__(self) -> str:
        smallest, largest = self.total
        if smallest == largest:
            size = f"{largest:,}"
        else:
            size = f"{smallest:,} to {largest:,}" if self.min_size else f"at most {largest:,}"
        counts = (("positive", self.positives), ("negative", self.negatives))
        known = " and ".join(f"{count:,} {name}" for name, count in counts if count)
        return f"{size} images" + (f", {known}" if known else "")
