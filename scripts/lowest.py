"""Print a pip constraint for each dependency in pyproject.toml, at its lower bound."""

import re
import tomllib
from pathlib import Path

root = Path(__file__).parents[1]
project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
tested = (root / "constraints.txt").read_text().splitlines()

for requirement in project["dependencies"]:
    name, bound = re.split(">=|,", requirement)[:2]
    if name == "torch":  # A second release of it would take gigabytes.
        print(next(line for line in tested if line.startswith("torch==")))
    else:
        print(f"{name}=={bound}")
