"""The command line. Each command imports what it needs, so that `--help` is quick."""

import logging
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from adgraph.errors import StudyError

app = typer.Typer(
    help="Tell Alzheimer's disease and its early stages apart, from MRI preprocessing outputs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Protocol(StrEnum):
    quick = "quick"
    standard = "standard"
    paper = "paper"


class FeatureSet(StrEnum):
    aal90 = "aal90"
    desikan68 = "desikan68"


Study = Annotated[
    Path, typer.Argument(metavar="DIR", exists=True, file_okay=False, help="The study folder.")
]
Maps = Annotated[
    list[Path] | None,
    typer.Option(exists=True, help="A folder of grey-matter maps, or a table. May be repeated."),
]
FreeSurfer = Annotated[
    list[Path] | None,
    typer.Option(exists=True, help="A FreeSurfer folder or table. May be repeated."),
]
Adni = Annotated[
    Path | None, typer.Option(exists=True, file_okay=False, help="A folder of ADNI's tables.")
]
Output = Annotated[
    Path, typer.Option("--output", "-o", dir_okay=False, help="The TSV file to write.")
]


@app.command()
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", file_okay=False, help="The study folder to make.")
    ],
    demo: Annotated[bool, typer.Option("--demo", help="Use the simulated cohort.")] = False,
    adni: Adni = None,
    oasis1: Annotated[bool, typer.Option("--oasis1", help="Download and use OASIS-1.")] = False,
    accept_terms: Annotated[
        bool, typer.Option("--accept-terms", help="Accept OASIS's terms without being asked.")
    ] = False,
    participants: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A table of IDs and labels.")
    ] = None,
    label: Annotated[str, typer.Option(help="The column to predict.")] = "diagnosis",
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=HEADER",
            help="Your header for participant_id, age, sex, site, mmse or head_size.",
        ),
    ] = None,
    aal90: Maps = None,
    desikan68: FreeSurfer = None,
    task: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A:B[:C...]",
            help="Classes to tell apart, the positive one first. Default: the papers' tasks.",
        ),
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Default: every method.")
    ] = None,
    protocol: Annotated[
        Protocol, typer.Option(help="How many splits and settings.")
    ] = Protocol.standard,
) -> None:
    """Make a study folder: a git and DVC repository with its own params.yaml."""
    from adgraph.study.create import Request, create_study

    request = Request(
        demo=demo,
        adni=adni,
        oasis1=oasis1,
        participants=participants,
        label=label,
        columns=column or [],
        aal90=aal90 or [],
        desikan68=desikan68 or [],
        tasks=task or [],
        methods=method or [],
        protocol=protocol.value,
    )
    if oasis1:
        from adgraph.sources.oasis import TERMS

        print(TERMS)
        if not accept_terms:
            typer.confirm("Do you accept these terms?", abort=True)
    tasks = create_study(folder, request)
    print(
        f"Made {folder} with the tasks {', '.join(tasks)}. Next: adgraph check, then adgraph run."
    )


@app.command()
def check(folder: Study) -> None:
    """List every problem, who is in each class, and how long a run will take."""
    from adgraph.study.check import check_study

    for line in check_study(folder):
        print(line)


@app.command()
def run(
    folder: Study,
    cores: Annotated[int | None, typer.Option(min=1, help="Default: all.")] = None,
) -> None:
    """Run whatever is outdated, through Snakemake."""
    from adgraph.study.run import run_study

    run_study(folder, cores)


@app.command()
def extract(
    feature_set: FeatureSet,
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Folders or tables.")],
    output: Output,
    atlas: Annotated[Path | None, typer.Option(exists=True, help="Your own AAL image.")] = None,
    dkt: Annotated[bool, typer.Option("--dkt", help="Read DKT's 62 regions.")] = False,
    subcortical: Annotated[
        bool, typer.Option("--subcortical", help="Add the aseg volumes.")
    ] = False,
    visit: Annotated[str | None, typer.Option(help="Default: the baseline.")] = None,
) -> None:
    """Write one table of features, outside any study."""
    from adgraph.study.export import check_output, read_feature_set, write_table

    check_output(output, [*paths, atlas])
    if feature_set == FeatureSet.aal90:
        options: dict[str, object] = {"atlas": atlas}
    else:
        options = {"parcellation": "dkt" if dkt else "desikan", "subcortical": subcortical}
    found = read_feature_set(feature_set.value, paths, options | {"visit": visit})
    print(write_table(found.features, found.excluded, output))


@app.command()
def predict(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR",
            exists=True,
            file_okay=False,
            help="The study folder, or a saved model's.",
        ),
    ],
    task: Annotated[str, typer.Option(metavar="NAME", help="One of the study's tasks.")],
    output: Output,
    aal90: Maps = None,
    desikan68: FreeSurfer = None,
    adni: Adni = None,
    participants: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="Covariates that the model needs, and labels to validate it.",
        ),
    ] = None,
    label: Annotated[
        str | None, typer.Option(help="Their label column. Default: the study's.")
    ] = None,
    method: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: the best out of fold.")
    ] = None,
    other_people: Annotated[
        bool,
        typer.Option(
            "--other-people", help="IDs that the training cohort also has name other people."
        ),
    ] = False,
    sheets: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Write a page for each subject in this folder."),
    ] = None,
) -> None:
    """Apply a study's final model to new subjects. For research use only."""
    from adgraph.prediction.predict import predict as predict_subjects
    from adgraph.study import export

    export.check_output(output, [*(aal90 or []), *(desikan68 or []), adni, participants])
    table = predict_subjects(
        folder,
        task,
        aal90=aal90 or [],
        desikan68=desikan68 or [],
        adni=adni,
        participants=participants,
        label=label,
        method=method,
        other_people=other_people,
        sheets=sheets,
    )
    print(export.write_predictions(table, output))


def main() -> None:
    logging.getLogger("adgraph").addHandler(logging.StreamHandler())
    logging.getLogger("adgraph").setLevel(logging.INFO)
    try:
        app(prog_name="adgraph")
    except (StudyError, OSError) as error:
        problems = error.problems if isinstance(error, StudyError) else [str(error)]
        sys.exit("\n".join(f"adgraph: {problem}" for problem in problems))
