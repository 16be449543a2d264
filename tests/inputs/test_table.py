"""A user's table of embeddings becomes an input."""

import numpy as np
import pandas as pd
import pytest

from histobench.core.errors import InputError
from histobench.core.files import read_json
from histobench.inputs.shared.embeddings import in_manifest_order, read_embeddings
from tests.helpers import stage
from tests.studies import copy_study, fails_clearly, succeed
from tests.tables.users import save


@pytest.fixture
def study(prepared, tmp_path):
    models = {"lda_dino": {"kind": "lda", "input": "dino"}}
    return copy_study(prepared, tmp_path, own_features={"dino": "embeddings.csv"}, models=models)


def embed(study, manifest, table, **options):
    embeddings = read_embeddings(save(study / "embeddings.csv", table, **options), [manifest])
    return in_manifest_order(embeddings, manifest, manifest.index)


def test_the_stage_stores_a_table_under_a_key_that_follows_its_numbers(study, manifest, vectors):
    def key_of(table):
        save(study / "embeddings.csv", table, index=True)
        succeed(stage("features", cwd=study))
        return read_json(study / "data/features/dino/demo.json")["key"]

    table = pd.DataFrame(vectors, manifest["image"])
    assert key_of(2 * table) != key_of(table) == key_of(table[::-1])
    assert np.array_equal(np.load(study / "data/features/dino/demo.npy"), vectors)
    save(study / "embeddings.csv", table[1:], index=True)
    fails_clearly(stage("features", cwd=study), "embeddings.csv", manifest["image"][0])


@pytest.mark.parametrize(
    "options", [{}, {"index": True}, {"header": False}, {"sep": ";", "decimal": ","}, {"sep": "\t"}]
)
def test_labels_patients_and_row_numbers_are_never_features(study, manifest, vectors, options):
    table = pd.DataFrame(vectors).add_prefix("f")
    table.insert(0, "path", "C:\\data\\" + manifest["image"])
    table["f6"] = pd.factorize(manifest["label"])[0]
    table["who"] = pd.factorize(manifest["patient"])[0]
    table["diagnosis"] = manifest["label"]
    assert np.array_equal(embed(study, manifest, table.sample(frac=1, random_state=0), **options), vectors)


def test_extra_and_repeated_rows_of_embeddings_are_harmless(study, manifest, vectors):
    table = pd.DataFrame(vectors).assign(image=manifest["image"])
    table = pd.concat([table[:1].assign(image="other.png"), table, table[:2]])
    assert np.array_equal(embed(study, manifest, table), vectors)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda table: table[2:], "has no row for 2 of the images"),
        (
            lambda table: pd.concat([table, table[:1].assign(f1=9.5)]),
            "lines 2, 50 give .* different features",
        ),
        (lambda table: table.assign(f1=table["f1"].mask(table.index == 30)), "line 32: column 'f1' needs a"),
        (lambda table: table.assign(f1=table["f1"].mask(table.index < 30)), "line 2: column 'f1' needs a"),
        (lambda table: table.assign(f1=1e300), "too large"),
        (lambda table: table[["image"]].assign(embedding="[0.1, 0.2]"), "no column of features"),
    ],
)
def test_embeddings_refused(study, manifest, vectors, change, cause):
    with pytest.raises(InputError, match=f"embeddings.csv: .*{cause}"):
        embed(study, manifest, change(pd.DataFrame(vectors).add_prefix("f").assign(image=manifest["image"])))
