"""A receipt records what made a step's files: settings, inputs, code and libraries.

It travels with those files through DVC, and it alone decides whether they are current. It holds no
time and no absolute path, so it is as good on another machine.
"""

import json
from typing import Any

from pydantic_core import to_jsonable_python

from adgraph.files import read_json
from adgraph.pipeline import code, first_receipts
from adgraph.pipeline.hashes import Hashes, files_under
from adgraph.pipeline.step import Step


def why_outdated(step: Step, hashes: Hashes, *, any_code: bool = False) -> str | None:
    """None if the step's files are what running it now would make, or once made with `any_code`."""
    receipt = read_receipt(step)
    if not receipt:
        return "it has not run"
    if not has_settings(step, receipt):
        return "its settings changed"
    outputs = receipt["outputs"].items()
    if any(hashes.of_file(f"{step.folder}/{name}") != digest for name, digest in outputs):
        return "its files changed"
    if step.sources is None:
        return None  # pulled features stand in for scans that are not here
    inputs = first_receipts.inputs(step) if "spec" in receipt else step.inputs
    if receipt["inputs"] != inputs_hash(inputs, step.sources, hashes):
        return "its inputs changed"
    if any_code:
        return None
    if any(hashes.of_file(code.code_path(name)) != was for name, was in receipt["code"].items()):
        return "the code changed"
    if any(code.version(name) != version for name, version in receipt["libraries"].items()):
        return "a library's version changed"
    return None


def read_receipt(step: Step) -> dict[str, Any]:
    try:
        return dict(read_json(step.receipt))
    except (OSError, ValueError):
        return {}


def settings_of(step: Step) -> str:
    return json.dumps(to_jsonable_python(step))


def has_settings(step: Step, receipt: dict[str, Any]) -> bool:
    if "spec" in receipt:
        return first_receipts.agrees(json.loads(receipt["spec"]), to_jsonable_python(step))
    return receipt.get("settings") == settings_of(step)


def inputs_hash(inputs: list[str], sources: list[str] | None, hashes: Hashes) -> str:
    """Receipts among the inputs are skipped, so a rerun with equal results goes no further."""
    files = [file for path in inputs for file in files_under(path)]
    results = [file for file in files if not file.endswith("receipt.json")]
    return hashes.of_files([*results, *(sources or [])])
