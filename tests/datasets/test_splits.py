import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedGroupKFold

from histobench.core.errors import InputError
from histobench.datasets.layouts.breakhis import parse_name
from histobench.datasets.splitting.published import overlap, published_splits, read_folds
from histobench.datasets.splitting.settings import KFOLD_REPEATS, HoldOut, KFold, LeaveOneGroupOut, Split
from histobench.datasets.splitting.splits import TEST, TRAIN, VALIDATION, Splitter, summary
from histobench.study.results import Results
from tests.helpers import stage, write_params

BY_IMAGE, BY_PATIENT = (KFold(kind="kfold", by=by, repeats=1) for by in ("image", "patient"))
EACH_GROUP = LeaveOneGroupOut(kind="leave_one_group_out")
CLASSES = ["benign", "malignant", "third", "fourth", "fifth"]


def splitter(images, folds=5, seed=0, unit="patient"):
    classes = CLASSES[: max(2, images["label"].nunique())]
    images = images.assign(target=images["label"].map(classes.index))
    return Splitter("task", "protocol", images, classes, Split(seed=seed, folds=folds, validation=0.2), unit)


def grouped(counts):
    """Images of groups with the given numbers in each class."""
    rows = [
        (f"{group}-{label}-{number}", label, f"g{group}")
        for group, pair in enumerate(counts)
        for label, count in zip(CLASSES, pair, strict=False)
        for number in range(count)
    ]
    return pd.DataFrame(rows, columns=["image", "label", "group"]).assign(copy_of="")


def breakhis(names, magnification=None):
    parsed = zip(names, map(parse_name, names), strict=True)
    rows = [
        (image, name.label, name.group, name.patient, name.slide, "")
        for image, name in parsed
        if magnification in (None, name.magnification)
    ]
    return pd.DataFrame(rows, columns=["image", "label", "group", "patient", "slide", "copy_of"])


def class_counts(images, split):
    return pd.crosstab(split.part, images["label"].to_numpy()).to_numpy()


@settings(max_examples=80)
@given(
    counts=st.lists(
        st.tuples(*[st.sampled_from([0, 0, 1, 2, 30])] * 2).filter(any), min_size=6, max_size=14
    ).filter(lambda counts: np.any(counts, axis=0).all()),
    folds=st.integers(2, 5),
    seed=st.integers(0, 9),
    protocol=st.sampled_from(
        [BY_IMAGE, BY_PATIENT]
        + [
            HoldOut(kind="holdout", by=by, test=0.1, stratified=stratified)
            for by in ("image", "patient")
            for stratified in (True, False)
        ]
    ),
)
def test_every_part_has_both_classes_when_the_data_allow(counts, folds, seed, protocol):
    images = grouped(counts)
    available = images.groupby("label")["group" if protocol.by == "patient" else "image"].nunique().min()
    needed = 3 if protocol.kind == "holdout" else 4 if folds == 2 else folds
    assume(available >= needed)
    splits = splitter(images, folds, seed).draw(protocol)
    for split in splits:
        assert np.count_nonzero(class_counts(images, split)) == 6
        if protocol.by == "patient":
            assert images.assign(part=split.part).groupby("group")["part"].nunique().max() == 1
    if protocol.kind == "kfold":
        assert (sum(split.part == TEST for split in splits) == 1).all()


def test_image_folds_are_stratified():
    images = grouped([(644, 1437)])
    counts = np.array([class_counts(images, split) for split in splitter(images).draw(BY_IMAGE)])
    assert np.abs(counts - np.outer([0.64, 0.16, 0.2], [644, 1437])).max() < 1.5
    assert np.ptp(counts[:, TEST].sum(axis=1)) == 1


def test_holdout_shares():
    images = grouped([(625, 1370)])
    (split,) = splitter(images).draw(HoldOut(kind="holdout", by="image", test=0.15, validation=0.15))
    assert np.abs(class_counts(images, split) - np.outer([0.7, 0.15, 0.15], [625, 1370])).max() < 1
    splits = splitter(images).draw(HoldOut(kind="holdout", by="image", test=0.3, stratified=False, repeats=5))
    counts = np.array([class_counts(images, split) for split in splits])
    assert np.abs(counts.sum(axis=2) - np.array([0.56, 0.14, 0.3]) * 1995).max() < 1
    assert np.ptp(counts[:, TEST, 0]) > 2
    with pytest.raises(InputError, match="leave no training part"):
        splitter(images).draw(HoldOut(kind="holdout", by="image", test=0.7, validation=0.3))


@pytest.mark.parametrize("magnification", [40, 100, 200, 400])
def test_real_cases_balance_as_well_as_in_scikit_learn(official_names, magnification):
    images = breakhis(official_names, magnification)
    splits = splitter(images).draw(KFold(kind="kfold", by="patient", repeats=3))
    theirs = StratifiedGroupKFold(5).split(images, images["label"], images["group"])

    def imbalance(tests):
        counts = np.array([images["label"].iloc[test].value_counts().sort_index() for test in tests])
        return (counts / counts.mean(axis=0)).std()

    ours = imbalance(np.flatnonzero(split.part == TEST) for split in splits)
    assert ours <= imbalance(test for _, test in theirs) + 0.01
    assert len({tuple(split.part == TEST) for split in splits}) == 15


def test_the_seed_alone_decides():
    images = grouped([(3, 0), (0, 4)] * 10)
    first, again, other = (
        np.array([split.part for split in splitter(images, seed=seed).draw(BY_PATIENT)]) for seed in (0, 0, 1)
    )
    assert (first == again).all() and (first != other).any()


@pytest.mark.parametrize(
    "protocol", [BY_IMAGE, HoldOut(kind="holdout", by="image", test=0.3, stratified=False)]
)
def test_copies_stay_on_one_side_of_an_image_split(protocol):
    images = grouped([(2, 1), (1, 2), (3, 0), (0, 3)] * 10)
    images["copy_of"] = images.groupby("group")["image"].transform("first")
    for split in splitter(images).draw(protocol):
        assert images.assign(part=split.part).groupby("copy_of")["part"].nunique().max() == 1
        assert np.count_nonzero(class_counts(images, split)) == 6


def test_the_first_repeat_is_the_split_of_format_1():
    """The expected parts were drawn by the first release."""
    images = grouped([(1, 0), (0, 2), (1, 1)] * 4)
    for protocol, drawn in (
        (BY_IMAGE, "00211201200200022200 21002102022002201000 02021020000021001022"),
        (BY_PATIENT, "20000222000001122200 02200000112002200022 00022000220220000011"),
    ):
        splits = splitter(images, folds=3).draw(protocol.model_copy(update={"repeats": None}))
        assert len(splits) == 3 * KFOLD_REPEATS
        assert ["".join(map(str, split.part)) for split in splits[:3]] == drawn.split()


def test_a_kfold_may_have_its_own_folds():
    splits = splitter(grouped([(9, 9)])).draw(KFold(kind="kfold", by="image", folds=4, repeats=2))
    assert [(split.repeat, split.fold) for split in splits] == list(product(range(2), range(4)))


@given(
    spread=st.lists(st.integers(1, 6), min_size=1, max_size=3),
    folds=st.integers(2, 5),
    seed=st.integers(0, 9),
    protocol=st.sampled_from([BY_IMAGE, BY_PATIENT]),
)
def test_rare_classes_are_spread_and_learnt_wherever_possible(spread, folds, seed, protocol):
    spread, rng = [5, 6, *spread], np.random.default_rng(seed)
    sizes = rng.integers(1, 30 if protocol.grouped else 2, sum(spread))
    images = grouped(np.repeat(np.eye(len(spread), dtype=int), spread, axis=0) * sizes[:, None])
    task = splitter(images, folds, seed)
    splits = task.draw(protocol)
    assert (sum(split.part == TEST for split in splits) == 1).all()
    for label, groups in zip(CLASSES, spread, strict=False):
        parts = [set(split.part[images["label"] == label]) for split in splits]
        assert sum(TEST in found for found in parts) == min(groups, folds)
        assert sum(TRAIN not in found for found in parts) == (groups == 1)
        assert (f"class '{label}' has no training image" in summary(task, splits)) == (groups == 1)


@given(
    counts=st.lists(st.tuples(*[st.sampled_from([0, 0, 1, 30])] * 3), min_size=5, max_size=9),
    protocol=st.sampled_from([BY_PATIENT, EACH_GROUP, HoldOut(kind="holdout", by="patient", test=0.3)]),
)
def test_with_groups_of_several_classes_validation_never_takes_a_class_from_training(counts, protocol):
    assume(np.any(counts, axis=0).all())
    images = grouped([(4, 4, *rest) for rest in counts])
    for split in splitter(images).draw(protocol):
        labels, groups, is_test = images["label"], images["group"], split.part == TEST
        assert set(labels[split.part == TRAIN]) == set(labels[~is_test])
        assert is_test.any() and not set(groups[is_test]) & set(groups[~is_test])


def test_every_fold_tests_something_though_each_class_has_fewer_groups_than_folds():
    images = grouped([(5, 0), (0, 5)] * 3)
    assert sorted((split.part == TEST).sum() for split in splitter(images).draw(BY_PATIENT)) == [5] * 4 + [10]


def test_leave_one_group_out():
    images = grouped([(5, 5, 0), (4, 6, 0), (6, 4, 3)])
    task = splitter(images)
    splits = task.draw(EACH_GROUP)
    assert [set(images["group"][split.part == TEST]) for split in splits] == [{"g0"}, {"g1"}, {"g2"}]
    assert summary(task, splits).endswith(
        "'third' has no training image, and cannot be learnt, in repeat 0 fold 2"
    )


def test_with_one_group_to_train_on_validation_comes_from_its_images():
    images = grouped([(10, 10), (10, 10)])
    task = splitter(images)
    splits = task.draw(EACH_GROUP)
    assert [class_counts(images, split).tolist() for split in splits] == [[[8, 8], [2, 2], [10, 10]]] * 2
    assert "validation and training share patients" in summary(task, splits)


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([(5, 0), (0, 5)] * 2, "5 folds take 5 patients, and there are 4"),
        ([(5, 0)] + [(0, 5)] * 6, "fewer than two classes to learn: it tests all of class 'benign'"),
    ],
)
def test_too_few_groups(counts, message):
    with pytest.raises(InputError, match=message):
        splitter(grouped(counts)).draw(BY_PATIENT)


def test_copies_in_two_groups_are_an_error_by_patient():
    images = grouped([(3, 0), (0, 3)] * 5)
    images.loc[images["label"] == "benign", "copy_of"] = "same"
    with pytest.raises(InputError, match="the split leaks"):
        splitter(images).draw(BY_PATIENT)


def test_no_patients_no_grouped_split():
    with pytest.raises(InputError, match="names no patients"):
        splitter(grouped([(9, 9)]).assign(group=None), unit=None).draw(BY_PATIENT)


def test_official_folds_run_as_published(shared, official_names):
    path = shared / "data/mkfold"
    task = splitter(breakhis(official_names))
    splits = published_splits(task, read_folds(path), path)
    assert [(split.repeat, split.fold) for split in splits] == [(repeat, 0) for repeat in range(5)]
    for split, slides, cases in zip(splits, [1, 0, 1, 0, 1], [8, 6, 7, 7, 6], strict=True):
        listed = pd.read_csv(path / f"dsfold{split.repeat + 1}.txt", sep="|", header=None)
        assert set(task.images["image"][split.part == TEST]) == set(listed[0][listed[3] == "test"])
        groups = task.images["group"]
        assert not set(groups[split.part == TRAIN]) & set(groups[split.part == VALIDATION])
        assert [text.count("14-") for text in overlap(task, split).split(";")] == [slides, cases]


def test_folds_read_alike_from_every_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    one, two = "SOB_B_A-14-1-40-001", "SOB_M_DC-14-2-40-001"
    (tmp_path / "mkfold").mkdir()
    (tmp_path / "mkfold/dsfold2.txt").write_text(f"{one}.png|40|2|train\n{two}.png|40|2|test\n")
    table = tmp_path / "Folds.csv"
    table.write_text(f"fold,mag,grp,filename\n2,40,train,v1/{one}.png\n2,40,test,v1/{two}.png\n")
    shutil.make_archive("mkfold", "gztar", ".", "mkfold")
    for source in ("mkfold", "mkfold/dsfold2.txt", "Folds.csv", "mkfold.tar.gz"):
        assert read_folds(tmp_path / source) == {2: {one: False, two: True}}
    with pytest.raises(InputError, match="fold 2 lacks 1 images"):
        published_splits(splitter(breakhis([one, "SOB_M_DC-14-3-40-001"])), read_folds(table), table)
    table.write_text(table.read_text() + f"2,40,test,{one}.png\n")
    with pytest.raises(InputError, match=r"line 4: .* in both train and test"):
        read_folds(table)


def test_stages_on_the_real_samples(shared, tmp_path):
    data = shared / "data"
    write_params(
        tmp_path,
        datasets={
            "breast": {"kind": "breakhis", "path": str(data / "BreaKHis_v1"), "image_size": 8},
            "bone": {"kind": "osteosarcoma", "path": str(data / "Osteosarcoma-UT"), "image_size": 8},
        },
        tasks={
            "x100": {
                "dataset": "breast",
                "positive": "malignant",
                "negative": "benign",
                "magnification": 100,
            },
            "subtypes": {"dataset": "breast", "column": "subtype", "classes": ["A", "F", "DC"]},
            "nct_vt": {"dataset": "bone", "positive": "necrotic", "negative": "viable"},
        },
        published_folds={"official": {"path": str(data / "mkfold")}},
    )
    for step in ("ingest breast", "ingest bone", "split patient_kfold", "split official"):
        finished = stage(*step.split(), cwd=tmp_path)
        assert finished.returncode == 0, finished.stderr
    assert "official fold 5, run as published" in finished.stdout
    results = Results(tmp_path / "results/demo")
    subtyped = len(
        list(data.glob("BreaKHis_v1/**/SOB_B_[AF]-*.png")) + list(data.glob("BreaKHis_v1/**/SOB_M_DC-*.png"))
    )
    assert results.split("official").groupby("task").size().to_dict() == {
        "x100": 5 * 259,
        "subtypes": 5 * subtyped,
    }
    tested = results.split("patient_kfold").query("task == 'nct_vt' and part == 'test' and repeat == 0")
    counts = tested.merge(results.manifest("bone"), on="image").groupby(["fold", "label"]).size()
    assert len(counts) == 6 and counts.between(5, 8).all()
