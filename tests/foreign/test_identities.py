"""A table's names are identified in bulk, and must come out as they do one by one."""

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from histobench.datasets.identities import id_key, identify
from histobench.foreign.images import image_facts

FORMS = [
    "x/SOB_M_DC-14-{0}A-100-{1}.png",
    "aug_SOB_B_F-14-{0}-40-001_crop{1}.png",
    "SOB_B_F-14-{1}",
    "SOB_B_F_14-{0}/{1}.png",
    "Case-3-A{0}-100-{1}.jpg",
    "1A_CRC-Prim-HE-0{0}_009.tif_Row_1_Col_{1}.tif",
    "TCGA-ZZ-{1}",
    "TCGA-ZZ-900{0}-01Z-00-DX{1}",
    "TCGA-ZZ-900{0}-01Z-00-DX1/tile_{1}.png",
    "patient_00{0}_node_{1}.tif",
    "{0}_idx5_x1_y1_class0_copy{1}.png",
    "plain{1}.png",
    "C:\\x\\SOB_B_A-14-{0}-40-{1}.JPG",
]


@given(
    st.lists(st.sampled_from(FORMS), min_size=1, max_size=3),
    st.permutations(["0", "1", "2", "001", "9001", "9002"]),
)
def test_in_bulk_as_one_by_one(forms, numbers):
    names = [form.format(first, number) for form in forms for first in (1, 2) for number in numbers]
    facts = image_facts(pd.Series(names, dtype=object), None, "")
    expected = [[each.source, id_key(each.patient), id_key(each.slide)] for each in map(identify, names)]
    assert facts[["source", "patient", "slide"]].to_numpy().tolist() == expected
