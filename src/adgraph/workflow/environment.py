"""The Python that runs the jobs: Snakemake's own, or under `--sdm conda` a copy of it."""

import shlex
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from ruamel.yaml import YAML

from adgraph.pipeline.step import STATE
from adgraph.workflow.template import TEMPLATE

_BASE = Path("envs/adgraph.yaml")
_NOT_FOR_JOBS = ("dvc", "snakemake", "typer")


def job_environment(workflow: Any) -> tuple[str, str]:
    """The conda file for the rules, and the shell words that start their Python."""
    methods = {method.name for method in workflow.deployment_settings.deployment_method}
    if "CONDA" not in methods:
        return str(_BASE.resolve()), shlex.quote(sys.executable)
    pinned, links = (STATE / "environment.yaml").resolve(), STATE / "package"
    if workflow.is_main_process:
        _write_pinned(pinned)
        _link_package(links)
    return str(pinned), f"PYTHONPATH={links} python"


def uses_local_gpu(workflow: Any, device: str) -> bool:
    """Whether graph models will share this machine's GPU. Asking torch would take seconds."""
    cuda_build = not metadata.version("torch").endswith("+cpu")
    has_card = any(Path(device_file).exists() for device_file in ("/dev/nvidiactl", "/dev/dxg"))
    return workflow.local_exec and device != "cpu" and cuda_build and has_card


def _write_pinned(path: Path) -> None:
    """pyproject.toml's dependencies at the versions installed here, which receipts are held to."""
    names = [
        requirement.name
        for requirement in map(Requirement, metadata.requires("adgraph") or [])
        if not requirement.marker
    ]
    pins = [
        f"{name}=={metadata.version(name).partition('+')[0]}"
        for name in names
        if name not in _NOT_FOR_JOBS
    ]
    yaml = YAML()
    environment = yaml.load(_BASE)
    python = f"python={sys.version_info.major}.{sys.version_info.minor}"
    environment["dependencies"] += [python, {"pip": pins}]
    yaml.dump(environment, path)


def _link_package(folder: Path) -> None:
    """Jobs import this very copy of adgraph, and nothing else from Snakemake's environment."""
    distribution = metadata.distribution("adgraph")
    record = next(file for file in distribution.files or [] if file.name == "METADATA")
    folder.mkdir(exist_ok=True)
    for link in folder.iterdir():
        link.unlink()
    for target in (TEMPLATE.parent, Path(str(record.locate())).parent):
        (folder / target.name).symlink_to(target)
