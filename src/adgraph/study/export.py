"""Tables that the commands read and write outside a study's results."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from adgraph.errors import StudyError
from adgraph.files import write_json, write_tsv

_NAMED = 5
_EXCLUDED, _VALIDATION = "_excluded.tsv", "_validation.json"
_BESIDE = {_EXCLUDED: b"participant_id\treason_excluded\n", _VALIDATION: b'{\n "n": '}


def check_output(output: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse to replace an input, or a file beside the output that adgraph did not write."""
    given = [path.resolve() for path in inputs if path]
    if output.exists() and any(output.resolve().is_relative_to(path) for path in given):
        raise StudyError(f"{output} is one of the inputs. Give -o another file.")
    for ending, start in _BESIDE.items():
        beside = _beside(output, ending)
        if beside.exists() and not beside.read_bytes().startswith(start):
            raise StudyError(
                f"{beside} would be replaced along with {output}. Give -o another file."
            )


def _beside(output: Path, ending: str) -> Path:
    return output.with_name(output.stem + ending)


def write_table(table: pd.DataFrame, excluded: Mapping[str, str], output: Path) -> str:
    """Write the table, and beside it who is missing from it. Returns what to tell the user."""
    reasons = [f"{subject}: {reason}" for subject, reason in sorted(excluded.items())]
    if table.empty:
        raise StudyError("Nobody could be read.", *reasons[:_NAMED])
    output.parent.mkdir(parents=True, exist_ok=True)
    write_tsv(table, output)
    message = f"Wrote {len(table)} subject{'s' * (len(table) > 1)} to {output}."
    beside = _beside(output, _EXCLUDED)
    beside.unlink(missing_ok=True)
    if not excluded:
        return message
    write_tsv(
        pd.DataFrame(sorted(excluded.items()), columns=["participant_id", "reason_excluded"]),
        beside,
    )
    return "\n  ".join(
        [f"{message} {len(excluded)} excluded, listed in {beside}:", *reasons[:_NAMED]]
    )


def write_predictions(table: pd.DataFrame, output: Path) -> str:
    model, validation = table.attrs["model"], table.attrs["validation"]
    source = "simulated data" if model["simulated"] else f"the study's {model['feature_set']} data"
    lines = [
        f"Model: {model['method']}, trained on {source}, with an out-of-fold balanced accuracy of "
        f"{model['validation']['balanced_accuracy']:.3f}. For research use only.",
        write_table(table.set_index("participant_id"), table.attrs["excluded"], output),
    ]
    flags = {
        "unlike_training": "are unlike the training cohort",
        "in_training": "have a training subject's ID or features, and so validate nothing "
        "(if they only share IDs, pass --other-people)",
        "unharmonised": "come from a site that the model has not harmonised",
    }
    lines += [f"{n} {words}." for flag, words in flags.items() if (n := sum(table.get(flag, [])))]
    beside = _beside(output, _VALIDATION)
    beside.unlink(missing_ok=True)
    if validation:
        write_json(validation, beside)
        figures = ", ".join(f"{name} {value:.3g}" for name, value in validation.items())
        lines.append(f"External validation, also in {beside}: {figures}")
    return "\n".join(lines)
