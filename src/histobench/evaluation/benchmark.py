"""One task under one protocol: the test images that every model's predictions are held to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from histobench.core.errors import InputError
from histobench.core.outputs import Outputs
from histobench.scoring.paired import PLACE
from histobench.study.params import Params
from histobench.study.results import Results


@dataclass(frozen=True)
class Benchmark:
    classes: list[str]
    images: pd.DataFrame  # the task's rows of the tested manifest, by name
    tests: pd.DataFrame  # repeat, fold and image, which is a position in `images`
    majority: pd.Series  # the largest class of each split's training part
    split_images: int  # in all parts of a split

    def numbered(self, rows: pd.DataFrame) -> pd.DataFrame | None:
        """Predictions with numbers for their images and groups. None unless all are among these tests."""
        image = self.images.index.get_indexer(rows["image"])
        listed = self.images.iloc[image]
        numbered = rows.drop(columns=["task", "protocol"]).assign(image=image, group=self._groups[image])
        agree = (
            (image >= 0).all()
            and np.array_equal(rows["label"], listed["target"])
            and rows["group"].array.equals(listed["group"].array)
            and pd.MultiIndex.from_frame(numbered[self.tests.columns]).isin(self._tests).all()
        )
        return numbered if agree else None

    def is_covered_by(self, rows: pd.DataFrame) -> bool:
        """Whether each pass of these predictions tests all that its repeat does."""
        sizes = rows.groupby(["repeat", "seed"]).size()
        return np.array_equal(sizes, self.tests["repeat"].value_counts()[sizes.index.get_level_values(0)])

    def majority_predictions(self) -> pd.DataFrame:
        image = self.tests["image"].to_numpy()
        predicted = self.tests.join(self.majority, on=PLACE)["predicted"].to_numpy()
        answers = Outputs(predicted, np.zeros((len(image), len(self.classes)))).columns()
        label = self.images["target"].to_numpy()[image]
        return self.tests.assign(seed=0, group=self._groups[image], label=label, **answers)

    def sizes(self, column: str) -> dict[str, int]:
        """The test images of each subtype or group."""
        return self.images.iloc[self.tests["image"].unique()].groupby(column).size().to_dict()

    @cached_property
    def _groups(self) -> np.ndarray:
        """Each image's, numbered in the order of their names. NaN where unknown."""
        numbers = pd.factorize(self.images["group"], sort=True)[0]
        return np.where(numbers < 0, np.nan, numbers)

    @cached_property
    def _tests(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(self.tests)


def read_benchmarks(params: Params) -> dict[tuple[str, str], Benchmark]:
    """By task and protocol. A protocol may have no splits of some tasks."""
    results = Results(params.paths.results)
    splits = {name: dict(iter(results.split(name).groupby("task"))) for name in params.protocol_names}
    return {
        (task, protocol): _benchmark(params, task, protocol, by_task[task])
        for task in params.tasks
        for protocol, by_task in splits.items()
        if task in by_task
    }


def _benchmark(params: Params, task: str, protocol: str, split: pd.DataFrame) -> Benchmark:
    results, settings = Results(params.paths.results), params.tasks[task]
    trained, tested = (
        results.task_images(task, settings, dataset).set_index("image")
        for dataset in (settings.dataset, params.test_dataset(task, protocol))
    )
    train, tests = (
        (rows := split[split["part"] == part])[PLACE].assign(image=images.index.get_indexer(rows["image"]))
        for part, images in (("train", trained), ("test", tested))
    )
    if min(train["image"].min(), tests["image"].min()) < 0:
        raise InputError(f"{results.split_file(protocol)}: has images that '{task}' lacks. Run `dvc repro`")
    counts = train.assign(target=trained["target"].to_numpy()[train["image"]]).value_counts(
        [*PLACE, "target"]
    )
    majority = counts.unstack(fill_value=0).sort_index(axis=1, ascending=False).idxmax(axis=1)
    size = len(split) // len(majority)
    return Benchmark(settings.classes, tested, tests, majority.rename("predicted"), size)
