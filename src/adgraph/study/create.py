"""`adgraph init`."""

import os
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from adgraph.atlases.catalog import ATLASES
from adgraph.errors import StudyError
from adgraph.methods.catalog import METHODS
from adgraph.params import PROTOCOLS, Measured
from adgraph.pipeline.settings import resolve
from adgraph.sources import oasis
from adgraph.sources.catalog import FEATURE_SETS
from adgraph.study import links
from adgraph.study.links import RAW
from adgraph.study.request import Request
from adgraph.study.tasks import choose_tasks
from adgraph.workflow.template import TEMPLATE

_COPIED = {name: name for name in ("Snakefile", "dvc.yaml", "envs", "profiles")} | {
    ".gitignore": "gitignore",
    ".dvcignore": "dvcignore",
    ".dvc/config": "dvc-config",
    ".dvc/.gitignore": "dvc-gitignore",
}


def create_study(folder: Path, request: Request) -> list[str]:
    """Returns the tasks' names. A bad request is refused before anything is written."""
    _check_request(folder, request)
    yaml = YAML()
    yaml.width = 200
    params = yaml.load(TEMPLATE / "params.yaml")
    params["protocol"] = request.protocol
    wanted = _set_data(folder, params["data"], request)
    params["tasks"].clear()
    params["tasks"].update({name: _inline(task) for name, task in choose_tasks(request).items()})
    if request.tasks:
        params["cohort"]["standard_labels"] = not request.participants
    if request.tasks and not request.participants:
        own = [
            name
            for name, task in params["tasks"].items()
            if (len(task) == 2 and isinstance(task, list)) or "continuous" in task
        ]
        params["nested_cv"]["tasks"] = _inline(own)
    params["experiments"] = _inline(request.experiments)
    for column, values in request.hold_out.items():
        params["hold_out"]["where"][column] = _inline(list(dict.fromkeys(values)))
    _set_methods(params, request)
    _check_served(params, request)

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
    data.update(
        simulated=request.demo, id_pattern=request.id_pattern, all_visits=request.all_visits
    )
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


def _check_served(params: dict[str, Any], request: Request) -> None:
    """An outcome that the user names needs a method. One that came by default goes without."""
    served = {task.name for task in resolve(params).tasks}
    for name in [
        n for n, task in params["tasks"].items() if isinstance(task, dict) and n not in served
    ]:
        if request.outcomes:
            raise StudyError(
                f"None of these methods and experiments predicts {name}. Add --method fusion, and "
                "the experiment multimodal if you name any."
            )
        del params["tasks"][name]


def _set_methods(params: dict[str, Any], request: Request) -> None:
    """Write out the defaults that no protocol changes, so that the user sees them."""
    shown = params["methods"]
    params["methods"] = {name: shown.get(name, {}) for name in request.methods} or shown
    for name in shown.keys() & METHODS.keys():
        for key in shown[name]:
            parameter = METHODS[name].parameters[key]
            if all(parameter.values(each) == [parameter.default] for each in PROTOCOLS):
                shown[name][key] = parameter.default


def _inline(values: Sequence[str] | Measured) -> Any:
    if isinstance(values, Measured):
        written: Any = CommentedMap(values.model_dump(exclude_none=True))
    else:
        written = CommentedSeq(values)
    written.fa.set_flow_style()
    return written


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
