"""The command line. Each command imports what it needs, so that `--help` is quick."""

import inspect
import logging
import re
import sys
from collections.abc import Callable
from enum import StrEnum
from inspect import Parameter
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from adgraph.cores import collect_less_often
from adgraph.data.identity import Conventions
from adgraph.errors import StudyError
from adgraph.params import Continuous, Data, Measured, TimeToEvent
from adgraph.sources.catalog import FEATURE_SETS

app = typer.Typer(
    help="Tell Alzheimer's disease and its early stages apart, from MRI and other measures.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Protocol(StrEnum):
    quick = "quick"
    standard = "standard"
    paper = "paper"


class TimeUnit(StrEnum):
    years = "years"
    months = "months"
    weeks = "weeks"
    days = "days"


FeatureSet = StrEnum("FeatureSet", {name: name for name in FEATURE_SETS})  # type: ignore[misc]
Study = Annotated[
    Path, typer.Argument(metavar="DIR", exists=True, file_okay=False, help="The study folder.")
]
Adni = Annotated[
    Path | None, typer.Option(exists=True, file_okay=False, help="A folder of ADNI's tables.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=HEADER",
        help="Your header for participant_id, visit, age, sex, site, family, mmse or head_size.",
    ),
]
IdPattern = Annotated[
    str | None,
    typer.Option(metavar="REGEX", help="Your IDs' form, such as (?P<person>P\\d+)_(?P<visit>.+)"),
]
Headers = Annotated[
    list[str] | None, typer.Option(metavar="OLD=NEW", help="Rename a header of any table.")
]
Tables = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=PATH", help="A block: a table with an ID and any measures."),
]
Maps = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=PATH", help="A block: a folder of PET or other maps."),
]
Atlases = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=IMAGE", help="The label image for --maps, or aal90 or desikan68."),
]
Output = Annotated[
    Path, typer.Option("--output", "-o", dir_okay=False, help="The TSV file to write.")
]


def _pairs(flag: str, given: list[str] | None, example: str) -> dict[str, str]:
    pairs = [text.partition("=") for text in given or [] if text]
    if not all(name and value for name, _, value in pairs):
        raise StudyError(f"Write {flag} with an equals sign, as in {example}.")
    return {name: value for name, _, value in pairs}


def _lists(flag: str, given: list[str] | None, example: str) -> dict[str, list[str]]:
    """A name may be given more than once."""
    lists: dict[str, list[str]] = {}
    for text in given or []:
        for name, value in _pairs(flag, [text], example).items():
            lists.setdefault(name, []).append(value)
    return lists


def _paths(flag: str, given: list[str] | None, example: str) -> dict[str, list[Path]]:
    """No shell expands a ~ after the equals sign."""
    paths = {
        n: [Path(p).expanduser() for p in own] for n, own in _lists(flag, given, example).items()
    }
    if absent := [path for path in chain(*paths.values()) if not path.exists()]:
        raise StudyError(f"{flag} names {absent[0]}, which does not exist.")
    return paths


def _prevalence(given: list[str]) -> float | dict[str, float]:
    try:
        shares = {name: float(share) for name, _, share in (text.rpartition("=") for text in given)}
    except ValueError:
        raise StudyError("Write --prevalence with a number, as in 0.1 or AD=0.1.") from None
    if len(shares) < len(given) or ("" in shares and len(given) > 1):
        raise StudyError("With more than one --prevalence, name each class once, as in AD=0.1.")
    return shares.get("", shares)


def _codes(given: list[str]) -> dict[str, dict[str, str]]:
    codes: dict[str, dict[str, str]] = {}
    for where, name in _pairs("--code", given, "sex:1=M").items():
        column, _, code = where.partition(":")
        if not (column and code):
            raise StudyError("Write --code with its column, as in sex:1=M.")
        codes.setdefault(column, {})[code] = name
    return codes


def _events(given: list[str], unit: TimeUnit | None, since: str | None) -> list[Measured]:
    pairs = [[name.strip() for name in text.split(":")] for text in given]
    if not all(len(pair) == 2 and all(pair) for pair in pairs):
        raise StudyError("Write --time-to-event with two columns, as in months:dementia.")
    if (unit or since) and not pairs:
        raise StudyError("--time-unit and --time-since describe --time-to-event. Give it.")
    how = {"unit": unit and unit.value, "since": since}
    return [TimeToEvent.model_validate({"time": a, "event": b} | how) for a, b in pairs]


def _with_feature_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command a flag for each feature set, in place of its `**features`."""
    *own, _ = inspect.signature(command).parameters.values()
    for name, kind in FEATURE_SETS.items():
        option = typer.Option(exists=True, help=f"{kind.help} May be repeated.")
        flag = Annotated[list[Path] | None, option]
        own.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=flag))
    vars(command)["__signature__"] = inspect.Signature(own)
    return command


@app.command()
@_with_feature_flags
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
    table: Tables = None,
    block: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=COLUMN[,COLUMN]", help="A block: columns of --participants."),
    ] = None,
    parcellation: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=ANNOTATION",
            help="Blocks from the folders of --desikan68, as in destrieux=aparc.a2009s.",
        ),
    ] = None,
    maps: Maps = None,
    atlas: Atlases = None,
    label: Annotated[str, typer.Option(help="The column to predict.")] = "diagnosis",
    column: Columns = None,
    id_pattern: IdPattern = None,
    header: Headers = None,
    task: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A:B[:C...]",
            help="Classes to tell apart, the positive one first. Default: the papers' tasks.",
        ),
    ] = None,
    continuous: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A number to predict.")
    ] = None,
    time_to_event: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TIME:EVENT",
            help="Columns with the time to an event or to the last contact, and 1 if it happened.",
        ),
    ] = None,
    time_unit: Annotated[
        TimeUnit | None, typer.Option(help="Of TIME. Default: as its header says, or else years.")
    ] = None,
    time_since: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="If TIME is an age or a date: that of the visit."),
    ] = None,
    all_visits: Annotated[
        bool, typer.Option("--all-visits", help="Make each visit a row, with its own label.")
    ] = False,
    hold_out: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN=VALUE", help="These people only test the final models."),
    ] = None,
    experiment: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Default: all that the data allow.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Default: every method.")
    ] = None,
    protocol: Annotated[
        Protocol, typer.Option(help="How many splits and settings.")
    ] = Protocol.standard,
    **features: list[Path] | None,
) -> None:
    """Make a study folder: a git and DVC repository with its own params.yaml."""
    from adgraph.study.create import create_study
    from adgraph.study.request import Request

    request = Request(
        demo=demo,
        adni=adni,
        oasis1=oasis1,
        participants=participants,
        label=label,
        columns=_pairs("--column", column, "participant_id=PTID"),
        id_pattern=id_pattern,
        headers=_pairs("--header", header, "TIV=eTIV"),
        features={name: paths for name, paths in features.items() if paths},
        tables=_paths("--table", table, "csf=csf.csv"),
        blocks={
            name: [column.strip() for column in ",".join(columns).split(",")]
            for name, columns in _lists("--block", block, "genes=APOE").items()
        },
        parcellations=_pairs("--parcellation", parcellation, "destrieux=aparc.a2009s"),
        maps=_paths("--maps", maps, "amyloid=pet"),
        atlases=_pairs("--atlas", atlas, "amyloid=atlas.nii.gz"),
        tasks=task or [],
        outcomes=[
            *(Continuous(continuous=name) for name in continuous or []),
            *_events(time_to_event or [], time_unit, time_since),
        ],
        all_visits=all_visits,
        hold_out=_lists("--hold-out", hold_out, "site=IOP"),
        experiments=list(dict.fromkeys(experiment or [])),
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
    """Run whatever is outdated, through Snakemake, and end with the findings."""
    from adgraph.study.run import run_study

    raise typer.Exit(run_study(folder, cores))


@app.command()
def extract(
    feature_set: FeatureSet,
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Folders or tables.")],
    output: Output,
    atlas: Annotated[Path | None, typer.Option(exists=True, help="Your own AAL image.")] = None,
    dkt: Annotated[bool, typer.Option("--dkt", help="Read DKT's 62 regions.")] = False,
    subcortical: Annotated[
        bool, typer.Option("--subcortical", help="Exclude those who lack the aseg volumes.")
    ] = False,
    visit: Annotated[str | None, typer.Option(help="Default: the baseline.")] = None,
    id_pattern: IdPattern = None,
    header: Headers = None,
) -> None:
    """Write one table of features, outside any study."""
    from adgraph.pipeline.settings import validated
    from adgraph.study.export import check_output, write_table

    kind = FEATURE_SETS[feature_set]
    options = {
        "atlas": atlas and str(atlas),
        "parcellation": "dkt" if dkt else None,
        "subcortical": subcortical,
    }
    chosen = kind.model_validate({key: options[key] for key in options if key in kind.model_fields})
    check_output(output, [*paths, atlas], "|".join(map(re.escape, chosen.block().by_name)))
    data = {
        "visit": visit,
        "id_pattern": id_pattern,
        "headers": _pairs("--header", header, "TIV=eTIV"),
    }
    source = chosen.source(list(map(str, paths)), Conventions.of(validated(Data, data)), False)
    found = source.read(chosen.threads_here())
    if len(tools := found.provenance.get("tools", [])) > 1:
        raise StudyError(
            f"These maps come from different tools ({', '.join(tools)}), which one table would "
            "hide. Give them to a study, which can harmonise them, or extract them apart."
        )
    print(write_table(found.features, found.excluded, output), *found.provenance["notes"], sep="\n")


@app.command()
@_with_feature_flags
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
    adni: Adni = None,
    table: Tables = None,
    maps: Maps = None,
    atlas: Atlases = None,
    participants: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="Blocks and covariates that the model takes, and labels to validate it.",
        ),
    ] = None,
    label: Annotated[
        str | None,
        typer.Option(help="Their outcome's column, or TIME:EVENT. Default: the study's."),
    ] = None,
    column: Columns = None,
    visit: Annotated[str | None, typer.Option(help="Default: the study's.")] = None,
    id_pattern: IdPattern = None,
    header: Headers = None,
    code: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN:CODE=NAME", help="What a code means, as in sex:1=M."),
    ] = None,
    missing_value: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="A code for a missing value.")
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Default: the primary one, or else the best out of fold."
        ),
    ] = None,
    prevalence: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[CLASS=]SHARE",
            help="How common a class is among people like these, as in 0.1 for the task's first "
            "class. Default: the model's own shares, which are usually equal.",
        ),
    ] = None,
    adapt: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN=VALUE",
            help="Adapt the model to a new scanner, on the controls who have this value among "
            "--participants.",
        ),
    ] = None,
    other_people: Annotated[
        bool,
        typer.Option(
            "--other-people",
            help="State that none of these people was in training or has a relative there, "
            "whatever their IDs. "
            "A model away from its study is validated only then.",
        ),
    ] = False,
    sheets: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Write a page for each subject in this folder."),
    ] = None,
    **features: list[Path] | None,
) -> None:
    """Apply a study's final model to new subjects. For research use only.

    They are read as the study's were. Each option from --column to --missing-value replaces the
    study's whole setting, and an empty value ('') turns that off.
    """
    from adgraph.study import export
    from adgraph.study.predict import predict as predict_subjects

    tables, images = _paths("--table", table, "csf=csf.csv"), _paths("--maps", maps, "amyloid=pet")
    inputs = chain(*filter(None, features.values()), *tables.values(), *images.values())
    export.check_output(output, [*inputs, adni, participants], "(visit\t)?prediction")
    export.check_deviations(output)
    predictions = predict_subjects(
        folder,
        task,
        tables=tables,
        maps=images,
        atlases=_pairs("--atlas", atlas, "amyloid=atlas.nii.gz"),
        adni=adni,
        participants=participants,
        label=label,
        columns=_pairs("--column", column, "participant_id=PTID") if column else None,
        visit=visit,
        id_pattern=id_pattern,
        headers=_pairs("--header", header, "TIV=eTIV") if header else None,
        codes=_codes(code) if code else None,
        missing_values=list(filter(None, missing_value)) if missing_value else None,
        method=method,
        prevalence=_prevalence(prevalence) if prevalence else None,
        adapt=_pairs("--adapt", [adapt or ""], "diagnosis=NC"),
        other_people=other_people,
        deviations=True,
        sheets=sheets,
        **features,
    )
    print(export.write_predictions(predictions, output))


@app.command(hidden=True)
def fingerprint() -> None:
    """DVC's first stage, which it runs in the study folder."""
    from adgraph.workflow.start import write_fingerprints

    write_fingerprints()


def main() -> None:
    collect_less_often()
    logging.getLogger("adgraph").addHandler(logging.StreamHandler())
    logging.getLogger("adgraph").setLevel(logging.INFO)
    try:
        app(prog_name="adgraph")
    except (StudyError, OSError) as error:
        problems = error.problems if isinstance(error, StudyError) else [str(error)]
        sys.exit("\n".join(f"adgraph: {problem}" for problem in problems))
