"""Drawing a protocol's splits of a task, and checking them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import RandomState

from histobench.core.errors import InputError
from histobench.core.files import derive_seed
from histobench.core.formats import SPLIT_COLUMNS
from histobench.datasets.splitting.partition import deal_groups, deal_images
from histobench.datasets.splitting.settings import HoldOut, KFold, Split

PARTS = np.array(["train", "validation", "test"], object)
TRAIN, VALIDATION, TEST = range(3)


@dataclass(frozen=True)
class Drawn:
    repeat: int
    fold: int
    part: np.ndarray  # of each of the task's images, as an index into PARTS


@dataclass(frozen=True)
class Splitter:
    """One task under one protocol."""

    task: str
    protocol: str
    images: pd.DataFrame  # as Results.task_images gives them
    settings: Split
    unit: str | None  # what a group is; None where groups are unknown

    @property
    def title(self) -> str:
        return f"task '{self.task}', protocol '{self.protocol}'"

    def rng(self, repeat: int) -> RandomState:
        return RandomState(derive_seed(self.settings.seed, self.task, self.protocol, repeat))

    def draw(self, protocol: KFold | HoldOut) -> list[Drawn]:
        grouped = protocol.by == "patient"
        if grouped and self.unit is None:
            raise InputError(
                f"params.yaml: {self.title}: the data set names no patients, so no split by patient is "
                "possible. Remove the protocol, or give a table of path, label and patient"
            )
        splits: list[Drawn] = []
        for repeat in range(protocol.repeats):
            if isinstance(protocol, KFold):
                splits += self._kfold(repeat, grouped)
            else:
                splits.append(self._holdout(repeat, grouped, protocol))
        if grouped:
            self.require_disjoint(splits)
        return splits

    def with_validation(self, is_test: np.ndarray, grouped: bool, rng: RandomState) -> np.ndarray:
        """The parts of a split whose validation images come out of what is not tested."""
        share = self.settings.validation
        part = np.full(len(is_test), TEST)
        purpose = "outside the test part, to train and to validate"
        part[~is_test] = self._deal(self.images[~is_test], [1 - share, share], grouped, rng, purpose)
        return part

    def require_disjoint(self, splits: list[Drawn]) -> None:
        for column, what in (("group", self.unit), ("pixel_hash", "image with the pixel hash")):
            for split in splits:
                if leaked := self.in_several_parts(column, split.part):
                    raise InputError(
                        f"{self.title}: the split leaks: the {what} {leaked[0]!r} is in more than one part "
                        f"of repeat {split.repeat}, fold {split.fold}. Ingest the data set again"
                    )

    def in_several_parts(self, column: str, part: np.ndarray) -> list[str]:
        """The values of a manifest column that a split has in more than one part."""
        codes, values = pd.factorize(self.images[column])
        present = np.zeros((len(values), len(PARTS)), bool)
        present[codes, part] = True
        return sorted(values[present.sum(axis=1) > 1])

    def table(self, splits: list[Drawn]) -> pd.DataFrame:
        names = self.images["image"].to_numpy()
        columns = ([self.task, self.protocol, s.repeat, s.fold, names, PARTS[s.part]] for s in splits)
        return pd.concat(pd.DataFrame(dict(zip(SPLIT_COLUMNS, values, strict=True))) for values in columns)

    def _kfold(self, repeat: int, grouped: bool) -> Iterator[Drawn]:
        rng, folds = self.rng(repeat), self.settings.folds
        # The other half of two folds must supply training and validation: deal quarters, and pair them.
        pieces = 4 if folds == 2 else folds
        piece = self._deal(self.images, [1 / pieces] * pieces, grouped, rng, f"for {folds} folds")
        for fold in range(folds):
            yield Drawn(repeat, fold, self.with_validation(piece % folds == fold, grouped, rng))

    def _holdout(self, repeat: int, grouped: bool, protocol: HoldOut) -> Drawn:
        validation = protocol.validation or (1 - protocol.test) * self.settings.validation
        shares = [1 - validation - protocol.test, validation, protocol.test]
        if shares[TRAIN] < 1e-9:
            raise InputError(
                f"params.yaml: protocols.{self.protocol}: test and validation leave no training part"
            )
        purpose = "to train, to validate and to test"
        return Drawn(
            repeat,
            0,
            self._deal(self.images, shares, grouped, self.rng(repeat), purpose, protocol.stratified),
        )

    def _deal(
        self,
        images: pd.DataFrame,
        shares: list[float],
        grouped: bool,
        rng: RandomState,
        purpose: str,
        stratified: bool = True,
    ) -> np.ndarray:
        target = images["target"].to_numpy()
        unit = pd.factorize(images["group"])[0] if grouped else np.arange(len(images))
        for label in (0, 1):
            found = np.count_nonzero(np.bincount(unit[target == label]))
            if found < len(shares):
                name = self.images["label"][self.images["target"] == label].iloc[0]
                raise InputError(
                    f"params.yaml: {self.title}: every part must hold both classes. That takes {len(shares)} "
                    f"{self.unit if grouped else 'image'}s of class '{name}' {purpose}, and there are {found}"
                )
        if grouped:
            return deal_groups(target, unit, np.array(shares), rng, stratified)
        return deal_images(target, np.array(shares), rng, stratified)


def summary(splitter: Splitter, splits: list[Drawn]) -> str:
    """The test parts' sizes, and what they share with the other parts."""
    tested = [split.part == TEST for split in splits]
    counts = {"test images": [int(is_test.sum()) for is_test in tested]}
    columns = {f"{splitter.unit}s": "group"} if splitter.unit else {}
    for what, column in (columns | {"sets of duplicate images": "pixel_hash"}).items():
        shared = [len(splitter.in_several_parts(column, split.part)) for split in splits]
        if any(shared):
            counts[f"{what} in more than one part"] = shared
    spans = (f"{what}: {' to '.join(map(str, sorted({min(n), max(n)})))}" for what, n in counts.items())
    return "; ".join([f"{splitter.title}: splits: {len(splits)}", *spans])
