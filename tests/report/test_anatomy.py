import numpy as np
import pytest
from nibabel import Nifti1Image, load

from adgraph.atlases import aal, desikan
from adgraph.report import anatomy
from tests.data.people import COLUMNS

NUCLEI = [f"{name}_subcortical" for name in desikan.SUBCORTICAL]
PARCELS = [f"{name}_thickness" for name in desikan.REGIONS]


def label_values(name):
    return anatomy.label_values({COLUMNS[name]: 1})


def pixels(column):
    """The rows and columns that a feature covers, in each view that shows it."""
    table = label_values(column)
    return [
        (view, *np.nonzero(table[view.labels] == 1)) for view in anatomy.views_of(COLUMNS[column])
    ]


@pytest.mark.parametrize("columns", [aal.REGIONS, PARCELS, NUCLEI])
def test_every_region_can_be_seen(columns):
    for column in columns:
        assert max(len(rows) for _, rows, _ in pixels(column)) > 60, column


@pytest.mark.parametrize("column", ["Hippocampus_L", "Left-Hippocampus_subcortical"])
def test_slices_have_the_left_on_the_left(column):
    for view, _, across in pixels(column):
        assert (across < view.labels.shape[1] / 2).all()


def test_the_left_lateral_view_faces_left_with_the_top_up():
    (view, *front), (_, *back), (_, *top), (_, *bottom) = (
        pixels(f"lh_{name}_thickness")[0]
        for name in ("parsorbitalis", "lateraloccipital", "precentral", "inferiortemporal")
    )
    assert view.caption == "Left lateral"
    assert front[1].max() < back[1].min()
    assert top[0].mean() < bottom[0].mean()


@pytest.mark.parametrize("hemisphere", desikan.HEMISPHERES)
def test_labels_are_those_that_the_surface_files_name(hemisphere):
    names = load(desikan.ATLAS.surfaces[desikan.HEMISPHERES.index(hemisphere)]).labeltable
    for label, name in list(names.get_labels_as_dict().items())[1:]:
        assert label_values(f"{hemisphere}_{name}_volume")[label] == 1


@pytest.mark.parametrize("name", ["Hippocampus", "Amygdala", "Putamen", "Caudate", "Thalamus"])
def test_both_atlases_put_a_nucleus_in_the_same_place(name):
    def centre(column):
        image = anatomy.label_volume(COLUMNS[column].atlas)
        voxels = np.argwhere(label_values(column)[image.dataobj] == 1)
        return image.affine @ [*voxels.mean(axis=0), 1]

    assert np.linalg.norm(centre(f"{name}_R") - centre(f"Right-{name}_subcortical")) < 9


@pytest.mark.parametrize(
    ("name", "place"), [("Lateral-Ventricle", (15, -10, 16)), ("Inf-Lat-Vent", (35, -20, -14))]
)
def test_ventricles_are_drawn_in_their_places_and_are_not_measured(name, place):
    image, column = anatomy.label_volume("desikan68"), COLUMNS[f"Right-{name}_subcortical"]
    voxels = np.argwhere(np.asarray(image.dataobj) == anatomy.label_of(column))
    assert np.linalg.norm((image.affine @ [*voxels.mean(axis=0), 1])[:3] - place) < 8
    assert len(voxels) < 12_000
    assert anatomy.label_of(column) not in np.asarray(desikan.ATLAS.image().dataobj)


def test_a_slice_does_not_depend_on_how_the_image_is_stored():
    image = anatomy.label_volume("aal90")
    turned = Nifti1Image.as_reoriented(image, [[1, -1], [0, 1], [2, -1]])
    np.testing.assert_array_equal(anatomy.axial_slice(turned, 10), anatomy.axial_slice(image, 10))
