"""A study with exclusions, a confound, left-out sites, held-out people and a permutation test."""

import numpy as np
import pandas as pd

from adgraph.sources.simulator.cohort import simulate
from tests.pipeline.studies import init

HELD_OUT = "simulated-C"


def write_inputs(folder, seed, second=False):
    """The second cohort has no maps, and one scanner, on which the temporal lobe is small."""
    sizes = dict.fromkeys(("AD", "MCI", "NC"), 30 if second else 60)
    cohort, random = simulate(seed, maps=sizes, freesurfer=sizes), np.random.default_rng(seed)
    people = cohort.participants.drop(columns="true_risk")
    people["age"] += 5 * (people["diagnosis"] == "AD")
    lab = pd.DataFrame(
        {"tau": random.lognormal(0.5 * (people["diagnosis"] == "AD"), 0.4)}, people.index
    )
    lab["smoker"] = random.choice(["no", "yes"], len(lab))
    tables = {
        "participants": people,
        "desikan68": cohort.desikan68,
        "lab": lab.sample(frac=0.8, random_state=0),
    }
    if second:
        people["site"], people["family"] = "new", None
        cohort.desikan68[cohort.desikan68.filter(regex="temporal|rhinal|Hippo|Amyg").columns] *= 0.8
    else:
        tables["aal90"] = cohort.aal90
        ours, theirs = (
            people.index[(people["site"] == HELD_OUT) == apart] for apart in (False, True)
        )
        ours, theirs = (own[people["diagnosis"][own] == "NC"] for own in (ours, theirs))
        people.loc[[ours[0], theirs[0]], "family"] = "f1"
        for table in (cohort.desikan68, cohort.aal90):
            table.loc[theirs[1]] = table.loc[ours[1]]
        tables["lab"] = tables["lab"].drop([ours[1], theirs[1]], errors="ignore")
        cohort.desikan68.loc[ours[2], "lh_cuneus_volume"] = 0
    folder.mkdir(parents=True)
    for name, table in tables.items():
        table.rename(index=lambda own: own.replace("simulated", f"P{seed}x")).to_csv(
            folder / f"{name}.csv"
        )


def make_validated_study(root):
    write_inputs(inputs := root / "inputs", 1)
    study = init(
        root / "study",
        *("--participants", inputs / "participants.csv", f"--table=lab={inputs / 'lab.csv'}"),
        *("--desikan68", inputs / "desikan68.csv", "--aal90", inputs / "aal90.csv"),
        *("--task=AD:NC", "--continuous=mmse", "--time-to-event=years_followed:conversion"),
        *(
            f"--hold-out=site={HELD_OUT}",
            "--protocol=quick",
            "--method=fusion",
            "--method=idgcn-plus",
        ),
    )
    study.own_its_inputs()
    write_inputs(study / "second", 2, second=True)
    second = {"participants": "second/participants.csv", "desikan68": ["second/desikan68.csv"]}
    study.set(
        hold_out__cohorts={"second": second | {"tables": {"lab": ["second/lab.csv"]}}},
        hold_out__adapt_on=10,
        multimodal__folds=3,
        nested_cv__leave_site_out=True,
        nested_cv__permutations=3,
    )
    study.snakemake()
