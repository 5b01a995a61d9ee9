"""Keeps an old report and old metrics from passing for current ones."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from adgraph.files import read_json
from adgraph.pipeline.step import REPORT, SUMMARY

OUTDATED = Path("outdated")
PUBLISHED = (SUMMARY, REPORT)


def set_aside(folders: Iterable[str]) -> None:
    """Move adgraph's own files out of these folders. They are kept until there is a new report."""
    for folder in map(Path, folders):
        if (folder / "receipt.json").exists():
            shutil.rmtree(OUTDATED / folder.name, ignore_errors=True)
            for name in (*read_json(folder / "receipt.json")["outputs"], "receipt.json"):
                if (folder / name).exists():
                    (OUTDATED / folder.name / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(folder / name, OUTDATED / folder.name / name)
            for inner in sorted(folder.rglob("*/"), reverse=True):
                if inner != folder and not any(inner.iterdir()):
                    inner.rmdir()


def clear_replaced() -> None:
    if Path(REPORT, "report.html").exists():
        for folder in PUBLISHED:
            shutil.rmtree(OUTDATED / Path(folder).name, ignore_errors=True)
        if OUTDATED.is_dir() and not any(OUTDATED.iterdir()):
            OUTDATED.rmdir()
