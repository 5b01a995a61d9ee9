"""The code and the libraries on which a step's results depend."""

import ast
import os
import sys
import sysconfig
import time
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from adgraph.pipeline.hashes import Hashes, files_under
from adgraph.pipeline.step import Step

PACKAGE = Path(__file__).parents[1]
_STARTED = time.time()
# What an analysis imports within these serves `rank` alone, so a change to it retrains nothing.
_SUMMARIES = ("summarise", "compare")
# What comes of this is among the step's settings.
_PLANNING = ("plan",)
_DISTRIBUTIONS = {"sklearn": "scikit-learn"} | {
    name: name
    for name in (
        *("numba", "numpy", "pandas", "scipy", "torch", "safetensors"),
        *("chardet", "nibabel", "openpyxl", "xlrd", "jinja2", "matplotlib", "nilearn"),
    )
}


def snapshot(hashes: Hashes) -> dict[str, str | None]:
    """The package's hashes. Taken as a process starts, they leave a later edit's steps outdated."""
    parts = (part for part in PACKAGE.iterdir() if part.name != "template")
    files = (
        Path(file) for part in parts for file in files_under(part) if "__pycache__" not in file
    )
    return {
        file.relative_to(PACKAGE.parent).as_posix(): hashes.of_file(file) for file in sorted(files)
    }


def package_code(step: Step, snapshot: dict[str, str | None]) -> dict[str, str | None]:
    """The modules that the step can import, and the data files of their packages."""
    used = {name.replace(".", "/") for name in _imports(step)}
    folders = {"/".join(name.split("/")[:2]) for name in used}

    def is_used(name: str) -> bool:
        if name.endswith(".py"):
            return name.removesuffix(".py") in used
        return "/".join(name.split("/")[:2]) in folders

    return {name: digest for name, digest in snapshot.items() if is_used(name)}


def users_code(step: Step, hashes: Hashes) -> dict[str, str | None]:
    """After the user's classifier has run: all modules that are neither installed nor adgraph's."""
    known = (sysconfig.get_path("stdlib"), str(PACKAGE))
    modules = [
        m for m in list(sys.modules.values()) if step.estimators and isinstance(m, ModuleType)
    ]
    files = {vars(module).get("__file__") or "" for module in modules}
    own = sorted(
        Path(file)
        for file in files
        if Path(file).is_absolute() and not file.startswith(known) and "-packages/" not in file
    )
    return {
        os.path.relpath(path): hashes.of_file(path) if path.stat().st_mtime < _STARTED else "edited"
        for path in own
    }


def libraries(step: Step) -> dict[str, str | None]:
    used = {name.partition(".")[0] for name in _imports(step)}
    # The report states the versions of libraries that it does not import.
    names = [name for key, name in _DISTRIBUTIONS.items() if key in used or step.stage == "report"]
    for estimator in step.estimators:
        names += metadata.packages_distributions().get(estimator.partition(".")[0], [])
    return {name: version(name) for name in sorted(names)}


def code_path(name: str) -> str:
    return f"{PACKAGE.parent}/{name}" if name.startswith("adgraph/") else name


@cache
def version(library: str) -> str | None:
    """Without a build's suffix: torch 2.13.0+cpu and +cu130 are one release."""
    try:
        return metadata.version(library).partition("+")[0]
    except metadata.PackageNotFoundError:
        return None


def _imports(step: Step) -> set[str]:
    """Read from the source, since a process that has run other steps has imported more.

    A user's classifier may import anything, so it runs in a process of its own.
    """
    found: set[str] = set()
    waiting = {*_homes(step), *step.modules}
    skipped = _PLANNING + _SUMMARIES * (step.stage != "rank")
    while waiting:
        found |= waiting
        waiting = {name for module in waiting for name in _imported_by(module, skipped)} - found
    return found | set(sys.modules) if step.estimators else found


def _homes(value: Any) -> Iterator[str]:
    """The modules that define a step, and the sources, analyses and splitters in its fields."""
    if is_dataclass(value):
        yield type(value).__module__
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _homes(each)


@cache
def _imported_by(module: str, skipped: tuple[str, ...]) -> set[str]:
    """Without the imports that serve annotations, or the `skipped` functions."""

    def under(node: ast.AST) -> Iterator[str]:
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(package, names):
                yield from (str(package), *(f"{package}.{alias.name}" for alias in names))
            case ast.If(ast.Name("TYPE_CHECKING")) | ast.expr():
                pass
            case _ if not (isinstance(node, ast.FunctionDef) and node.name in skipped):
                for child in ast.iter_child_nodes(node):
                    yield from under(child)

    path = PACKAGE.parent / f"{module.replace('.', '/')}.py"
    ours = module.startswith("adgraph.") and path.exists()
    return set(under(ast.parse(path.read_bytes()))) if ours else set()
