"""Drawing a protocol's splits of a task, and checking them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.random import RandomState

from histobench.core.errors import InputError
from histobench.core.files import derive_seed
from histobench.core.formats import SPLIT_COLUMNS
from histobench.datasets.splitting.partition import deal_groups, deal_images, fills_every_part
from histobench.datasets.splitting.settings import HoldOut, KFold, LeaveOneGroupOut, Split

PARTS = np.array(["train", "validation", "test"], object)
TRAIN, VALIDATION, TEST = range(3)
NEEDS = np.array([1e9, 1e5, 1e7])  # a rare class goes to training first, then to the test part
MOST_LEFT_OUT = 1_000  # groups, each of which is a fold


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
    classes: list[str]
    settings: Split
    unit: str | None  # what a group is; None where groups are unknown

    @property
    def title(self) -> str:
        return f"task '{self.task}', protocol '{self.protocol}'"

    @cached_property
    def target(self) -> np.ndarray:
        return self.images["target"].to_numpy()

    @cached_property
    def group(self) -> np.ndarray:
        """Each image's group, as a number."""
        return pd.factorize(self.images["group"], use_na_sentinel=False)[0]

    @cached_property
    def original(self) -> np.ndarray:
        """A number that each image shares with its copies alone."""
        copy_of = self.images["copy_of"].fillna("")
        return pd.factorize(copy_of.where(copy_of != "", self.images["image"]))[0]

    def rng(self, repeat: int) -> RandomState:
        return RandomState(derive_seed(self.settings.seed, self.task, self.protocol, repeat))

    def draw(self, protocol: KFold | HoldOut | LeaveOneGroupOut) -> list[Drawn]:
        if protocol.grouped and self.unit is None:
            raise InputError(
                f"params.yaml: {self.title}: the data set names no patients, so no split by patient is "
                "possible. Remove the protocol, give the data set a `pattern`, or give a table of path, "
                "label and patient"
            )
        if isinstance(protocol, KFold):
            repeats = range(protocol.repeats_for(cheap=True))
            splits = [split for repeat in repeats for split in self._kfold(repeat, protocol)]
        elif isinstance(protocol, HoldOut):
            splits = [self._holdout(repeat, protocol) for repeat in range(protocol.repeats)]
        else:
            splits = self._each_group()
        for split in splits:
            self.require_usable(split)
            self._require_disjoint(split, protocol.grouped)
        return splits

    def with_validation(self, is_test: np.ndarray, grouped: bool, rng: RandomState) -> np.ndarray:
        """The parts of a split whose validation images come out of what is not tested."""
        shares = [1 - self.settings.validation, self.settings.validation]
        part = np.full(len(is_test), TEST)
        part[~is_test] = self._deal(~is_test, shares, NEEDS[:2], grouped, rng)
        if grouped and not self._tells_apart(part == VALIDATION):  # training needs nearly every group
            part[~is_test] = self._deal(~is_test, shares, NEEDS[:2], False, rng)
        return part

    def absent(self, members: np.ndarray) -> list[str]:
        """The classes that none of these images has."""
        counts = np.bincount(self.target[members], minlength=len(self.classes))
        return [self.classes[number] for number in np.flatnonzero(counts == 0)]

    def in_several_parts(self, codes: np.ndarray, part: np.ndarray) -> np.ndarray:
        """Whether each image shares its code with one in another part."""
        present = np.zeros((len(PARTS), codes.max() + 1), np.int8)
        present[part, codes] = 1
        shared: np.ndarray = (present.sum(axis=0) > 1)[codes]
        return shared

    def require_usable(self, split: Drawn) -> None:
        where = f"params.yaml: {self.title}: repeat {split.repeat}, fold {split.fold}"
        if not self._tells_apart(split.part == TRAIN):
            name = self.absent(split.part == TRAIN)[0]
            of_class = self.target == self.classes.index(name)
            groups = f", of {len(set(self.group[of_class]))} {self.unit}(s)" if self.unit else ""
            raise InputError(
                f"{where} has fewer than two classes to learn: it tests all of class '{name}' "
                f"({of_class.sum():,} image(s){groups})"
            )
        for part in (VALIDATION, TEST):
            if not (split.part == part).any():
                raise InputError(f"{where} has no {PARTS[part]} image: training needs the few that there are")

    def table(self, splits: list[Drawn]) -> pd.DataFrame:
        size = len(self.images)
        columns = [
            self.task,
            self.protocol,
            np.repeat([split.repeat for split in splits], size),
            np.repeat([split.fold for split in splits], size),
            np.tile(self.images["image"].to_numpy(), len(splits)),
            PARTS[np.concatenate([split.part for split in splits])],
        ]
        return pd.DataFrame(dict(zip(SPLIT_COLUMNS, columns, strict=True)))

    def _tells_apart(self, members: np.ndarray) -> bool:
        return len(self.classes) - len(self.absent(members)) >= 2

    def _require_disjoint(self, split: Drawn, grouped: bool) -> None:
        leaked = self.in_several_parts(self.original, split.part)
        if grouped:
            leaked |= self.in_several_parts(self.group, (split.part == TEST).astype(int))
        if leaked.any():
            raise InputError(
                f"{self.title}: the split leaks: {self.images['image'][leaked].iloc[0]} has a copy or its "
                f"{self.unit} in another part of repeat {split.repeat}, fold {split.fold}. Ingest again"
            )

    def _kfold(self, repeat: int, protocol: KFold) -> list[Drawn]:
        rng, folds = self.rng(repeat), protocol.folds or self.settings.folds
        unit = self.group if protocol.grouped else self.original
        if unit.max() + 1 < folds:
            raise InputError(
                f"params.yaml: {self.title}: {folds} folds take {folds} "
                f"{self.unit if protocol.grouped else 'distinct image'}s, and there are {unit.max() + 1}"
            )
        pieces = folds
        # The other half of two folds must supply training and validation: deal quarters, and pair them.
        if folds == 2:
            spread = [len(np.unique(unit[self.target == label])) for label in range(len(self.classes))]
            pieces = 4 if fills_every_part(np.array(spread), 4) else 2
        everything, needs = np.ones(len(unit), bool), np.full(pieces, NEEDS.min())
        piece = self._deal(everything, [1 / pieces] * pieces, needs, protocol.grouped, rng)
        return [
            Drawn(repeat, fold, self.with_validation(piece % folds == fold, protocol.grouped, rng))
            for fold in range(folds)
        ]

    def _holdout(self, repeat: int, protocol: HoldOut) -> Drawn:
        validation = protocol.validation or (1 - protocol.test) * self.settings.validation
        shares = [1 - validation - protocol.test, validation, protocol.test]
        if shares[TRAIN] < 1e-9:
            raise InputError(
                f"params.yaml: protocols.{self.protocol}: test and validation leave no training part"
            )
        rng, everything = self.rng(repeat), np.ones(len(self.images), bool)
        part = self._deal(everything, shares, NEEDS, protocol.grouped, rng, protocol.stratified)
        if not self._tells_apart(part == VALIDATION):
            part = self.with_validation(part == TEST, protocol.grouped, rng)
        return Drawn(repeat, 0, part)

    def _each_group(self) -> list[Drawn]:
        """A fold per group, in the order of their names."""
        place = pd.factorize(self.images["group"], sort=True)[0]
        if not 2 <= place.max() + 1 <= MOST_LEFT_OUT:
            raise InputError(
                f"params.yaml: {self.title}: it takes 2 to {MOST_LEFT_OUT:,} {self.unit}s, and there are "
                f"{place.max() + 1:,}. Use a kfold"
            )
        rng = self.rng(0)
        return [
            Drawn(0, fold, self.with_validation(place == fold, True, rng)) for fold in range(place.max() + 1)
        ]

    def _deal(
        self,
        members: np.ndarray,
        shares: list[float],
        needs: np.ndarray,
        grouped: bool,
        rng: RandomState,
        stratified: bool = True,
    ) -> np.ndarray:
        """The part of each member."""
        target = self.target[members]
        unit = pd.factorize((self.group if grouped else self.original)[members])[0]
        if grouped:
            return deal_groups(target, unit, np.array(shares), needs, rng, stratified)
        # A set of copies is dealt as one image, of the rarest class among them.
        by_rarity = np.argsort(np.bincount(target), kind="stable")
        rank = np.full(unit.max() + 1, len(by_rarity))
        np.minimum.at(rank, unit, np.argsort(by_rarity)[target])
        part: np.ndarray = deal_images(by_rarity[rank], np.array(shares), needs, rng, stratified)[unit]
        return part


def summary(splitter: Splitter, splits: list[Drawn]) -> str:
    """The test parts' sizes, what they share with the other parts, and the classes that cannot be learnt."""
    counts = {"test images": [int((split.part == TEST).sum()) for split in splits]}
    columns = {f"{splitter.unit}s": splitter.group} if splitter.unit else {}
    for what, codes in (columns | {"sets of copies": splitter.original}).items():
        sides = ((split.part == TEST).astype(int) for split in splits)
        shared = [len(np.unique(codes[splitter.in_several_parts(codes, side)])) for side in sides]
        if any(shared):
            counts[f"{what} both in and outside the test part"] = shared
    spans = (f"{what}: {' to '.join(map(str, sorted({min(n), max(n)})))}" for what, n in counts.items())
    lines = ["; ".join([f"{splitter.title}: splits: {len(splits)}", *spans])]
    is_grouped = splitter.unit and not any(what.startswith(splitter.unit) for what in counts)
    if is_grouped and any(splitter.in_several_parts(splitter.group, split.part).any() for split in splits):
        lines.append(f"  in some splits, validation and training share {splitter.unit}s")
    unlearnt: dict[str, list[str]] = {}
    for split in splits:
        for name in splitter.absent(split.part == TRAIN):
            unlearnt.setdefault(name, []).append(f"repeat {split.repeat} fold {split.fold}")
    for name, where in unlearnt.items():
        more = f" and {len(where) - 3} more" if len(where) > 3 else ""
        lines.append(
            f"  class '{name}' has no training image, and cannot be learnt, in {', '.join(where[:3])}{more}"
        )
    return "\n".join(lines)
