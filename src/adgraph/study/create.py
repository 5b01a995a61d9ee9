"""`adgraph init`."""

import logging
import re
import shutil
import subprocess
import sysconfig
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq

from adgraph.data.labels import PAPER_TASKS, label_names, paper_tasks, standard_label
from adgraph.errors import StudyError
from adgraph.methods.catalog import METHODS
from adgraph.pipeline.settings import resolve
from adgraph.sources import oasis
from adgraph.sources.adni.source import Adni, AdniPeople
from adgraph.sources.catalog import FEATURE_SETS
from adgraph.sources.source import PARTICIPANTS
from adgraph.sources.tables.source import Participants
from adgraph.workflow.template import TEMPLATE

_RAW = Path("data/raw")
_COPIED = {name: name for name in ("Snakefile", "dvc.yaml", "envs", "profiles")} | {
    ".gitignore": "gitignore",
    ".dvcignore": "dvcignore",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
}


@dataclass(frozen=True)
class Request:
    """The command's options. `features` has the paths of each feature set that was given."""

    demo: bool
    adni: Path | None
    oasis1: bool
    participants: Path | None
    label: str
    columns: Sequence[str]
    features: Mapping[str, Sequence[Path]]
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
    links = _set_data(params["data"], request)
    _set_tasks(params, request)
    params["experiments"] = _inline(request.experiments)
    _set_methods(params, request)
    resolve(params)

    if request.oasis1:
        oasis.fetch_oasis1(folder / _RAW)
    for name, source in _COPIED.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        copy = shutil.copytree if (TEMPLATE / source).is_dir() else shutil.copyfile
        copy(TEMPLATE / source, folder / name)
    for link, target in (links | {Path(".tools"): Path(sysconfig.get_path("scripts"))}).items():
        (folder / link).parent.mkdir(parents=True, exist_ok=True)
        (folder / link).symlink_to(target.resolve())
    yaml.dump(params, folder / "params.yaml")
    _first_commit(folder)
    return list(params["tasks"])


def _check_request(folder: Path, request: Request) -> None:
    if sum(map(bool, (request.demo, request.adni, request.oasis1, request.participants))) != 1:
        raise StudyError("Give one of --demo, --adni, --oasis1 and --participants.")
    if (request.demo or request.oasis1) and request.features:
        flags = " and ".join(f"--{name}" for name in request.features)
        raise StudyError(f"--demo and --oasis1 bring their own features: drop {flags}.")
    if not request.participants and (request.label != "diagnosis" or request.columns):
        raise StudyError("--label and --column describe the table of --participants.")
    if request.participants and not request.features:
        flags = " or ".join(f"--{name}" for name in FEATURE_SETS)
        raise StudyError(f"Give the participants' features, with {flags}.")
    if taken := [name for name in ("params.yaml", ".tools", *_COPIED) if (folder / name).exists()]:
        raise StudyError(f"{folder} already holds {', '.join(taken)}. Choose a new folder.")
    if not shutil.which("git"):
        raise StudyError("A study folder is a git repository. Install git.")


def _set_data(data: dict[str, Any], request: Request) -> dict[Path, Path]:
    """Name the inputs by links, so that no path or ID reaches git. Returns the links."""
    data["simulated"] = request.demo
    links = {}
    if request.oasis1:
        data["participants"] = f"{_RAW}/participants.tsv"
        data[oasis.FEATURE_SET] = _inline([f"{_RAW}/maps"])
    if request.adni:
        links[_RAW / "adni"] = request.adni
        data["adni"] = f"{_RAW}/adni"
    if request.participants:
        link = _RAW / f"participants{request.participants.suffix}"
        links[link] = request.participants
        data.update(participants=str(link), label=request.label)
        data["columns"].update(_columns(request))
    for name, paths in request.features.items():
        tails = _distinct_tails(paths)
        links |= {_RAW.joinpath(name, *tail): path for path, tail in tails.items()}
        data[name] = _inline([f"{_RAW}/{name}" + "/*" * len(next(iter(tails.values())))])
    return links


def _distinct_tails(paths: Sequence[Path]) -> dict[Path, tuple[str, ...]]:
    """The fewest last parts that tell the paths apart. They may hold a subject's ID."""
    whole = {path.absolute().parent.resolve() / path.name for path in paths}
    whole = {path.resolve() if path.name == ".." else path for path in whole}
    for depth in count(1):
        tails = {path: (("_",) * depth + path.parts[1:])[-depth:] for path in whole}
        if len(set(tails.values())) == len(tails):
            break
    # A pattern's * skips names that start with a dot.
    return {
        path: tuple(re.sub(r"^\.", "_.", part) for part in tail) for path, tail in tails.items()
    }


def _columns(request: Request) -> dict[str, str]:
    pairs = [text.partition("=") for text in request.columns]
    if not all(name and header for name, _, header in pairs):
        raise StudyError("Write --column as NAME=HEADER, such as participant_id=PTID.")
    return {name: header for name, _, header in pairs}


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
        if absent := sorted({name for classes in named for name in classes} - known):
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
            if parameter.values("quick") == parameter.values("paper") == [parameter.default]:
                shown[name][key] = parameter.default


def _labels(request: Request) -> set[str]:
    if request.participants:
        paths = [str(request.participants)]
        people = Participants(PARTICIPANTS, paths, request.label, _columns(request)).read()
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
