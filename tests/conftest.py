import os
from pathlib import Path

import pytest

# Tests run side by side, one core each. This must precede the import of any numerical library.
for variable in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets that docs/development.md describes."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("ADGRAPH_REAL_DATA", default))
    if not folder.is_dir():
        pytest.skip("no real data: set ADGRAPH_REAL_DATA (see docs/development.md)")
    return folder
