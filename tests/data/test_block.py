from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from adgraph.analyses.analysis import Conditions
from adgraph.analyses.fitting.preparation import fit_preparation, model_data
from adgraph.atlases import aal
from adgraph.data.stored import read_dataset, write_dataset
from adgraph.methods.catalog import METHODS
from adgraph.params import Confounds
from tests.data.people import COLUMNS, dataset_of, random_task


@pytest.mark.parametrize(
    ("name", "measure", "region", "label"),
    [
        ("Hippocampus_L", "volume", "Hippocampus_L", "Left hippocampus"),
        ("lh_entorhinal_thickness", "thickness", "lh_entorhinal", "Left entorhinal (thickness)"),
        ("rh_temporalpole_volume", "volume", "rh_temporalpole", "Right temporal pole (volume)"),
        ("rh_insula_thicknessstd", "thicknessstd", "rh_insula", "Right insula (thickness SD)"),
        ("Left-Amygdala_subcortical", "subcortical", "Left-Amygdala", "Left amygdala"),
        ("eTIV", "head_size", None, "Head size"),
    ],
)
def test_a_column_has_its_measure_region_and_label(name, measure, region, label):
    column = COLUMNS[name]
    assert (column.measure.name, column.region, column.label) == (measure, region, label)


def test_a_homologue_is_the_same_measure_on_the_other_side():
    for column in (column for column in COLUMNS.values() if column.region):
        own, other = column.label.split(), COLUMNS[column.homologue].label.split()
        assert {own[0], other[0]} == {"Left", "Right"}
        assert own[1:] == other[1:]


def test_a_model_gets_a_column_as_its_own_homologue_where_the_other_is_absent():
    features = pd.DataFrame(np.eye(4), columns=["Insula_R", "eTIV", "Cuneus_L", "Insula_L"])
    dataset = dataset_of("ab", [0, 1, 0, 1], features, features[[]])
    data = model_data(METHODS["svm"], dataset, fit_preparation(dataset, Confounds()), Conditions())
    assert list(data.homologues) == [3, 1, 2, 0]


def test_no_two_aal_regions_read_alike():
    assert len({COLUMNS[name].label for name in aal.REGIONS}) == 90


def test_a_stored_dataset_keeps_its_blocks_groups_and_gaps(tmp_path):
    dataset = random_task(6)
    keys = dataset.keys.assign(visit="01", group=["007", "007", "NA", "a", "b", "c"])
    dataset = replace(dataset, keys=keys, features=dataset.features.mask(dataset.features > 11))
    write_dataset(dataset, tmp_path, {})
    again = read_dataset(tmp_path)
    assert again.blocks == dataset.blocks
    assert again.keys.to_dict("list") == keys.to_dict("list")
    assert list(again.strata.groups) == [0, 0, 1, 2, 3, 4]
    pd.testing.assert_frame_equal(again.features, dataset.features)
