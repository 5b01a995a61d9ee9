"""OASIS-1: real grey-matter maps with dementia ratings, downloaded through nilearn."""

import os
import tarfile
from pathlib import Path

import pandas as pd

from adgraph.errors import StudyError
from adgraph.sources.maps.source import Aal90

FEATURE_SET = Aal90.key
TERMS = """\
OASIS-1 is provided under the OASIS Data Use Agreement, which you can read in full at
https://sites.wustl.edu/oasisbrains/. Downloading the data accepts that agreement in your name.

In anything that you publish from these data:
  - acknowledge "OASIS-1: Cross-Sectional: Principal Investigators: D. Marcus, R. Buckner,
    J. Csernansky, J. Morris; P50 AG05681, P01 AG03991, P01 AG026276, R01 AG021910,
    P20 MH071616, U24 RR021382";
  - cite Marcus et al. 2007, https://doi.org/10.1162/jocn.2007.19.9.1498.

This is a reminder and not the agreement. The copy that comes with the data is saved as
oasis1/data_usage_agreement.txt."""

# Nobody younger has dementia, so with the young controls age alone would give the diagnosis.
MIN_AGE = 60


def fetch_oasis1(folder: Path) -> tuple[Path, Path]:
    """Download into `folder`, unless it is there; return a participants table and their maps.

    This accepts `TERMS` for the user, so ask first.
    """
    from nilearn.datasets import fetch_oasis_vbm

    try:
        data = fetch_oasis_vbm(dartel_version=False, data_dir=folder)
    except (OSError, ValueError, EOFError, KeyError, tarfile.TarError) as error:
        raise StudyError(
            f"{folder}: OASIS-1 could not be downloaded from www.nitrc.org ({error}). "
            "Check the connection and the free space, then run the same command again."
        ) from error
    people = data.ext_vars.set_index("id")
    people = people[(people["age"] >= MIN_AGE) & people["cdr"].notna()]
    table = pd.DataFrame(
        {
            "diagnosis": (people["cdr"] > 0).map({True: "AD", False: "NC"}),
            "age": people["age"],
            "sex": people["mf"],
            "mmse": people["mmse"],
            "cdr": people["cdr"],
        }
    )
    table.index = table.index.str.removesuffix("_MR1").rename("participant_id")
    participants, maps = folder / "participants.tsv", folder / "maps"
    table.sort_index().to_csv(participants, sep="\t", lineterminator="\n")
    maps.mkdir(exist_ok=True)
    for path in map(Path, data.gray_matter_maps):
        # nilearn's list of grey-matter maps ends with a white-matter map.
        if path.name.startswith("mwc1") and path.parent.name in people.index:
            (maps / path.name).unlink(missing_ok=True)
            (maps / path.name).symlink_to(os.path.relpath(path.resolve(), maps.resolve()))
    return participants, maps
