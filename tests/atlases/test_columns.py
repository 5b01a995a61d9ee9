import pytest

from adgraph.atlases import aal, desikan
from adgraph.atlases.columns import feature_type, homologues, readable_name, region

EVERY_COLUMN = [
    *aal.REGIONS,
    *(f"{name}_{kind}" for kind in ("volume", "thickness") for name in desikan.REGIONS),
    *(f"{name}_subcortical" for name in desikan.SUBCORTICAL),
]


@pytest.mark.parametrize(
    ("column", "kind", "place", "name"),
    [
        ("Hippocampus_L", "volume", "Hippocampus_L", "Left hippocampus"),
        ("lh_entorhinal_thickness", "thickness", "lh_entorhinal", "Left entorhinal (thickness)"),
        ("rh_temporalpole_volume", "volume", "rh_temporalpole", "Right temporal pole (volume)"),
        ("rh_insula_thicknessstd", "thicknessstd", "rh_insula", "Right insula (thickness SD)"),
        ("Left-Amygdala_subcortical", "subcortical", "Left-Amygdala", "Left amygdala"),
        ("eTIV", "head_size", "eTIV", "Head size"),
    ],
)
def test_a_column_names_its_type_and_region(column, kind, place, name):
    assert (feature_type(column), region(column), readable_name(column)) == (kind, place, name)


def test_a_homologue_is_the_same_measure_on_the_other_side():
    names = [readable_name(column) for column in EVERY_COLUMN]
    for own, other in enumerate(homologues(EVERY_COLUMN)):
        assert {names[own].split()[0], names[other].split()[0]} == {"Left", "Right"}
        assert names[own].split()[1:] == names[other].split()[1:]


def test_a_column_without_a_homologue_is_its_own():
    assert homologues(["Insula_R", "eTIV", "Cuneus_L", "Insula_L"]) == [3, 1, 2, 0]


def test_no_two_aal_regions_read_alike():
    assert len(set(map(readable_name, aal.REGIONS))) == 90
