"""subset, first step: the cohort after checks and exclusions."""

import logging
from pathlib import Path
from typing import Any

from adgraph.data.checks import outliers
from adgraph.data.cohort import Rules, build_cohort, check_loss, rows_of
from adgraph.files import read_tsv, write_json, write_tsv
from adgraph.pipeline.stages.extract import FEATURES, read_extracted, read_people_table


def run(spec: dict[str, Any], out: Path) -> None:
    rules = Rules(**spec)
    extractions = {name: read_extracted(name) for name in rules.classes}
    cohort = build_cohort(read_people_table(), extractions, rules)
    logging.getLogger("adgraph").info(cohort.describe())
    check_loss(cohort, list(extractions), rules.max_loss)

    subjects = cohort.subjects.copy()
    for name, extraction in extractions.items():
        members = subjects.index[subjects[name]]
        similarity = None
        if (path := FEATURES / f"{name}_similarity.tsv").exists():
            similarity = rows_of(read_tsv(path).set_index("participant_id"), members)["similarity"]
        unusual = outliers(rows_of(extraction.features, members), similarity)
        subjects[f"{name}_outlier"] = unusual.reindex(subjects.index, fill_value=False)
    write_tsv(subjects, out / "subjects.tsv")
    write_tsv(cohort.exclusions, out / "exclusions.tsv")
    write_json(cohort.counts(), out / "counts.json")
