"""`adgraph init`."""

import logging
import os
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from adgraph.atlases.catalog import ATLASES
from adgraph.data.identity import Conventions
from adgraph.data.labels import PAPER_TASKS, label_names, paper_tasks, plain_code, standard_label
from adgraph.errors import StudyError
from adgraph.methods.catalog import METHODS
from adgraph.params import PROTOCOLS, Data
from adgraph.pipeline.settings import resolve, validated
from adgraph.sources import oasis
from adgraph.sources.adni.source import Adni, AdniPeople
from adgraph.sources.catalog import FEATURE_SETS
from adgraph.sources.source import PARTICIPANTS
from adgraph.sources.tables.source import Participants
from adgraph.study import links
from adgraph.study.links import RAW
from adgraph.workflow.template import TEMPLATE

_COPIED = {name: name for name in ("Snakefile", "dvc.yaml", "envs", "profiles")} | {
    ".gitignore": "gitignore",
    ".dvcignore": "dvcignore",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
}


@dataclass(frozen=True)
class Request:
    """The command's options. `features` has the paths of each feature set that was given.

    The fields from `tables` to `atlases` are by the names of the user's own blocks.
    """

    demo: bool
    adni: Path | None
    oasis1: bool
    participants: Path | None
    label: str
    columns: dict[str, str]
    id_pattern: str | None
    headers: dict[str, str]
    features: Mapping[str, Sequence[Path]]
    tables: Mapping[str, Sequence[Path]]
    blocks: Mapping[str, Sequence[str]]
    parcellations: Mapping[str, str]
    maps: Mapping[str, Sequence[Path]]
    atlases: Mapping[str, str]
    tasks: Sequence[str]
    experiments: Sequence[str]
    methods: Sequence[str]
    protocol: str


def create_study(folder: Path, request: Request) -> list[str]:
    """Returns the tasks' names. A bad request is refused before anything is written."""
    _check_request(folder, request)
    yaml = YAML()
    yaml.width = 200
    params = yaml.load(TEMPLATE / "params.yaml")
    params["protocol"] = request.protocol
    wanted = _set_data(folder, params["data"], request)
    _set_tasks(params, request)
    params["experiments"] = _inline(request.experiments)
    _set_methods(params, request)
    resolve(params)

    if request.oasis1:
        oasis.fetch_oasis1(folder / RAW)
    with _all_or_nothing(folder, [*_COPIED, *wanted, ".tools", "params.yaml"]):
        for name, source in _COPIED.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            copy = shutil.copytree if (TEMPLATE / source).is_dir() else shutil.copyfile
            copy(TEMPLATE / source, folder / name)
        for place, path in wanted.items():
            links.link(folder, place, path)
        (folder / ".tools").symlink_to(Path(sysconfig.get_path("scripts")).resolve())
        yaml.dump(params, folder / "params.yaml")
    _first_commit(folder)
    return list(params["tasks"])


@contextmanager
def _all_or_nothing(folder: Path, names: list[str | Path]) -> Iterator[None]:
    """None of these is in the folder yet. If one cannot be made, none stays."""
    try:
        yield
    except OSError:
        for path in (folder / name for name in names if os.path.lexists(folder / name)):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        raise


def _check_request(folder: Path, request: Request) -> None:
    if sum(map(bool, (request.demo, request.adni, request.oasis1, request.participants))) != 1:
        raise StudyError("Give one of --demo, --adni, --oasis1 and --participants.")
    own = {"table": request.tables, "block": request.blocks, "maps": request.maps}
    given = [*request.features, *(flag for flag in own if own[flag])]
    if (request.demo or request.oasis1) and (brought := request.features or request.demo * given):
        flags = " and ".join(f"--{name}" for name in brought)
        raise StudyError(f"--demo and --oasis1 bring their own features: drop {flags}.")
    if not request.participants and (request.label != "diagnosis" or request.columns):
        raise StudyError("--label and --column describe the table of --participants.")
    if request.participants and not given:
        flags = " or ".join(f"--{name}" for name in (*FEATURE_SETS, "table", "block"))
        raise StudyError(f"Give the participants' features, with {flags}.")
    if taken := [
        name for name in ("params.yaml", ".tools", *_COPIED) if os.path.lexists(folder / name)
    ]:
        raise StudyError(f"{folder} already holds {', '.join(taken)}. Choose a new folder.")
    if not shutil.which("git"):
        raise StudyError("A study folder is a git repository. Install git.")


def _set_data(folder: Path, data: CommentedMap, request: Request) -> dict[Path, Path]:
    """Returns the links to make, with the user's path for each."""
    data.update(simulated=request.demo, id_pattern=request.id_pattern)
    data["headers"].update(request.headers)
    wanted = {}
    if request.oasis1:
        data["participants"] = f"{RAW}/participants.tsv"
        data[oasis.FEATURE_SET] = _inline([f"{RAW}/maps"])
    if request.adni:
        wanted[RAW / "adni"] = request.adni
        data["adni"] = f"{RAW}/adni"
    if request.participants:
        place = RAW / f"participants{request.participants.suffix}"
        wanted[place] = request.participants
        data.update(participants=str(place), label=request.label)
        data["columns"].update(request.columns)
    for name, atlas in request.atlases.items():
        data["atlases"][name] = atlas
        if atlas not in ATLASES:
            if not Path(atlas).expanduser().is_file():
                raise StudyError(f"--atlas names {atlas}, which is no file and no built-in atlas.")
            data["atlases"][name] = f"{RAW}/{name}.atlas{''.join(Path(atlas).suffixes[-2:])}"
            wanted[Path(data["atlases"][name])] = Path(atlas).expanduser()
    data["blocks"].update({name: _inline(columns) for name, columns in request.blocks.items()})
    data["parcellations"].update(request.parcellations)
    wanted = {at: path for at, path in wanted.items() if links.check_free(folder, at, [path])}
    sections = (
        (data, request.features),
        (data["tables"], request.tables),
        (data["maps"], request.maps),
    )
    for section, name, paths in ((s, *each) for s, inputs in sections for each in inputs.items()):
        tails = links.distinct_tails(paths) if links.check_free(folder, RAW / name, paths) else {}
        wanted |= {RAW.joinpath(name, *tail): path for path, tail in tails.items()}
        pattern = f"{RAW}/{name}" + "/*" * len(next(iter(tails.values()), ()))
        section[name] = _inline([pattern])
    return wanted


def _set_tasks(params: dict[str, Any], request: Request) -> None:
    labels = _labels(request)
    if request.tasks:
        named = [[name.strip() for name in task.split(":")] for task in request.tasks]
        tasks = {_task_name(classes): classes for classes in named}
        if len(tasks) < len(named):
            raise StudyError("Two of the tasks would have the same name. Give each task once.")
        params["cohort"]["standard_labels"] = not request.participants
        if not request.participants:
            params["nested_cv"]["tasks"] = _inline([n for n in tasks if len(tasks[n]) == 2])
        known = labels | {"MCI"} if params["cohort"]["standard_labels"] else labels
        codes = {code for code in map(plain_code, known) if code.lstrip("-").isdigit()}
        given = {name for classes in named for name in classes if plain_code(name) not in codes}
        if absent := sorted(given - known):
            raise StudyError(
                f"--task names {', '.join(map(repr, absent))}, which nobody has as a label. The "
                f"labels are {', '.join(sorted(labels)[:20])}."
            )
    else:
        tasks = paper_tasks({standard_label(label) or label for label in labels})
        if not tasks:
            raise StudyError(
                f"The labels ({', '.join(sorted(labels))}) allow none of the papers' tasks "
                f"({', '.join(PAPER_TASKS)}). Name the classes to tell apart with --task A:B."
            )
        try:
            label_names(labels, standard=True, rename={}, classes=())
        except StudyError as error:  # it stops a run, but its mend needs the study's params.yaml
            logging.getLogger("adgraph").warning(error)
    for name in list(params["tasks"]):
        del params["tasks"][name]
    params["tasks"].update({name: _inline(classes) for name, classes in tasks.items()})


def _set_methods(params: dict[str, Any], request: Request) -> None:
    """Write out the defaults that no protocol changes, so that the user sees them."""
    shown = params["methods"]
    params["methods"] = {name: shown.get(name, {}) for name in request.methods} or shown
    for name in shown.keys() & METHODS.keys():
        for key in shown[name]:
            parameter = METHODS[name].parameters[key]
            if all(parameter.values(each) == [parameter.default] for each in PROTOCOLS):
                shown[name][key] = parameter.default


def _labels(request: Request) -> set[str]:
    if request.participants:
        # The other columns wait for `check`, since their mends need the study's params.yaml.
        columns = {k: v for k, v in request.columns.items() if k in ("participant_id", "visit")}
        naming = validated(Data, {"id_pattern": request.id_pattern, "headers": request.headers})
        people = Participants(
            PARTICIPANTS,
            [str(request.participants)],
            request.label,
            columns,
            conventions=Conventions.of(naming),
            usual=(),
        ).read()
    elif request.adni:
        people = AdniPeople(PARTICIPANTS, [str(request.adni)], Adni(), at_entry=False).read()
    else:
        return {"AD", "NC"} if request.oasis1 else {"AD", "NC", "MCIp", "MCIn"}
    return set(people["label"].dropna())


def _task_name(classes: Sequence[str]) -> str:
    """The classes' names, as far as they are safe in a path."""
    return re.sub(r"[^A-Za-z0-9_.+-]+", "_", "-".join(classes)).lstrip("_.+-")[:80] or "task"


def _inline(values: Sequence[str]) -> CommentedSeq:
    sequence = CommentedSeq(values)
    sequence.fa.set_flow_style()
    return sequence


def _first_commit(folder: Path) -> None:
    """`dvc exp run` needs a commit. If git has no identity, it is made in adgraph's name."""

    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)

    files = ["params.yaml", *_COPIED]
    git("init")
    known = all(git("config", key).stdout.strip() for key in ("user.name", "user.email"))
    identity = [] if known else ["-c", "user.name=adgraph", "-c", "user.email=adgraph@localhost"]
    for command in (["add", *files], [*identity, "commit", "-m", "Start the study", "--", *files]):
        if (done := git(*command)).returncode:
            raise StudyError(
                f"{folder} is made, but git could not commit it: {done.stderr.strip()}"
            )
