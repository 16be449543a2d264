"""A printed row, with what is known of the test behind it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from histobench.auditing.arithmetic.cells import Cell
from histobench.auditing.arithmetic.folds import Folding
from histobench.auditing.arithmetic.quantities import Matrix
from histobench.auditing.arithmetic.sizes import Sizes


@dataclass(frozen=True)
class Row:
    """None is unknown. docs/reference/claims.md describes the facts."""

    cells: tuple[Cell, ...]
    sizes: Sizes
    mean: bool = False
    classes: int | None = None
    folds: int | None = None
    folding: Folding | None = None
    counts: Matrix | None = None
    likely_size: int | None = None
    doubt: str | None = None
    unsure: str | None = None
    held_out: bool = False
    alike: bool = False

    @property
    def two_classes(self) -> bool:
        counted = self.sizes.positives or self.sizes.negatives or self.counts
        return self.classes == 2 or bool(self.classes is None and counted and not self.doubt)

    @property
    def one_test(self) -> bool:
        """A size or a count is that of one test set, unless something speaks against it."""
        counted = self.sizes.test_size or self.sizes.positives or self.sizes.negatives or self.counts
        implied = self.folds is None and counted and not self.doubt
        return not self.mean and bool(self.folds == 1 or implied)

    @property
    def may_be_one_matrix(self) -> bool:
        return not self.mean and self.classes in (None, 2)


def unit_choices(cells: tuple[Cell, ...]) -> Iterator[tuple[Cell, ...]]:
    """The cells as read, then with those that may be either a percentage or a fraction as the other."""
    yield cells
    doubtful = [cell for cell in cells if cell.unit_in_doubt]
    for count in range(1, len(doubtful) + 1):
        for flipped in combinations(doubtful, count):
            yield tuple(cell.in_other_unit() if cell in flipped else cell for cell in cells)
