from contextlib import chdir

import pytest

from adgraph.atlases.aal_image import label_image
from tests.report.fabricated import Fabricated, with_everything

# Labels and sites that mean something to HTML, LaTeX, mathtext, a spreadsheet or pandas.
AWKWARD = ("<i>a_b</i> & $x^$", "NA")
AWKWARD_SITES = ("=1+1", "01", "[50%]")


@pytest.fixture(scope="session")
def whole(tmp_path_factory):
    """A study with every analysis, after rank and report."""
    folder = tmp_path_factory.mktemp("whole")
    with chdir(folder):
        study = Fabricated(folder, AWKWARD, sites=AWKWARD_SITES)
        study.labels["gcn"] = "$G_CN^$"
        with_everything(study, *AWKWARD, name="01").maps(label_image())
        study.report()
    return study


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Makes an empty study, in the working directory."""
    monkeypatch.chdir(tmp_path)
    return lambda **options: Fabricated(tmp_path, **options)
