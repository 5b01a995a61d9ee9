"""Whether a method can run depends on the data, so only training finds out."""

from pathlib import Path
from typing import Any

from adgraph.errors import StudyError
from adgraph.files import read_json


def without_left_out(spec: dict[str, Any]) -> dict[str, Any]:
    """The spec of rank or report, with the runs that did not apply moved to `left_out`."""
    runs, reasons = [], {}
    for run in spec["runs"]:
        marker = Path(run["folders"][0]) / "left_out.json"
        if not marker.exists():
            runs.append(run)
        elif run["analysis"] in ("label-ratio", "nested-cv", "regression"):
            reasons[run["analysis"], run["method"]] = read_json(marker)["reason"]
    if not runs:
        why = "; ".join(f"{method}: {reason}" for (_, method), reason in reasons.items())
        raise StudyError(f"None of the methods in params.yaml can run on these data ({why}).")
    left_out = [
        {"experiment": analysis, "method": method, "reason": reason}
        for (analysis, method), reason in reasons.items()
    ]
    return spec | {"runs": runs, "left_out": left_out}
