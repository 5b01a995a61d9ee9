"""Tables that the commands read and write outside a study's results."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from adgraph.data.outcome_columns import in_years
from adgraph.errors import StudyError
from adgraph.files import guarded, write_json, write_tsv

_NAMED = 5
_SCORES = {
    "balanced_accuracy": "balanced accuracy",
    "c_index": "C-index",
    "mae": "mean absolute error",
}
_EXCLUDED, _VALIDATION, _DEVIATIONS = "_excluded.tsv", "_validation.json", "_deviations.tsv"
DEVIATION = "z_"
_BESIDE = {
    _EXCLUDED: b"participant_id\t(at_visit\t)?reason_excluded\n",
    _VALIDATION: b'\\{\n "n": ',
}


def check_output(output: Path, inputs: Iterable[Path | None], own_header: str) -> None:
    """Refuse to replace any file that this command did not write, or one that it is to read."""
    given = [path.resolve() for path in inputs if path]
    if output.is_file() and any(output.resolve().is_relative_to(path) for path in given):
        raise StudyError(f"{output} is one of the inputs. Give -o another file.")
    if output.is_file() and output.stat().st_size:
        with output.open("rb") as file:
            if not re.match(f"participant_id\t({own_header})[\t\n]".encode(), file.readline(999)):
                raise StudyError(
                    f"{output} is there already, and holds something else. Give -o another file."
                )
    for ending, start in _BESIDE.items():
        beside = _beside(output, ending)
        if beside.exists() and not re.match(start, beside.read_bytes()):
            raise StudyError(
                f"{beside} would be replaced along with {output}. Give -o another file."
            )


def check_deviations(output: Path) -> None:
    """Their header is any study's features, so only an earlier output beside them vouches."""
    if (beside := _beside(output, _DEVIATIONS)).exists() and not output.exists():
        raise StudyError(
            f"{beside} would be replaced along with {output}. Remove it, or give -o another file."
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
    people = table.index.nunique()
    visits = f" at {len(table)} visits" * (people < len(table))
    message = f"Wrote {people} subject{'s' * (people > 1)}{visits} to {output}."
    beside = _beside(output, _EXCLUDED)
    beside.unlink(missing_ok=True)
    if not excluded:
        return message
    write_tsv(
        guarded(
            pd.DataFrame(sorted(excluded.items()), columns=["participant_id", "reason_excluded"])
        ),
        beside,
    )
    return "\n  ".join(
        [f"{message} {len(excluded)} excluded, listed in {beside}:", *reasons[:_NAMED]]
    )


def _coding(coding: Mapping[str, Any]) -> list[str]:
    """Another cohort may mean something else by a code, and only the user can see that."""
    columns = [*coding.get("codes", {}).items(), ("label", coding.get("rename", {}))]
    options = [
        f"--code {column}:{code}={name}" for column, own in columns for code, name in own.items()
    ]
    options += [f"--missing-value {code}" for code in coding.get("missing_values", ())]
    said = f"The participants table was read with {', '.join(options)}."
    return [f"{said} If its codes mean something else, give its own."] if options else []


def _figure(name: str, validation: Mapping[str, float]) -> str:
    ends = [
        f"{validation[key]:.3g}"
        for key in (f"{name}_ci_low", f"{name}_ci_high")
        if key in validation
    ]
    return f"{name} {validation[name]:.4g}" + f" ({' to '.join(ends)})" * bool(ends)


def write_predictions(table: pd.DataFrame, output: Path) -> str:
    model, validation = table.attrs["model"], table.attrs["validation"]
    deviations = table.filter(regex=f"^(participant_id$|visit$|{DEVIATION})")
    table = table.drop(columns=deviations.filter(regex=f"^{DEVIATION}").columns)
    source = "simulated data" if model["simulated"] else f"the study's {model['feature_set']} data"
    metric, words = next(pair for pair in _SCORES.items() if pair[0] in model["validation"])
    lines = [
        f"Model: {model['method']}, trained on {source}, with an out-of-fold {words} of "
        f"{model['validation'][metric]:.3f}. For research use only.",
        write_table(guarded(table).set_index("participant_id"), table.attrs["excluded"], output),
    ]
    names = guarded(deviations.columns.str.removeprefix(DEVIATION).to_frame()).iloc[:, 0]
    write_tsv(
        guarded(deviations.round(3)).set_axis(list(names), axis=1), _beside(output, _DEVIATIONS)
    )
    lines.append(f"Their deviations from the controls are in {_beside(output, _DEVIATIONS)}.")
    if (model.get("controls") or {}).get("ages") and (
        ageless := sum("age" not in own for own in table["deviations_adjusted_for"])
    ):
        lines.append(f"People whose deviations ignore age, as --participants has none: {ageless}.")
    if "prevalence" in table:
        lines.append(f"The probabilities assume these class shares: {table['prevalence'].iloc[0]}.")
    if "horizon_years" in table:
        lines.append(f"The prediction is the risk by {in_years(table['horizon_years'].iloc[0])}.")
    lines += _coding(table.attrs["coding"])
    if not model["beats_chance"]:
        same = "the class shares" if model["classes"] else "the cohort's mean"
        lines.append(f"This model does not clearly beat chance, so everyone gets {same}.")
    flags = {
        "unlike_training": "are unlike the training cohort",
        "in_training": "have a training subject's ID or features, and so validate nothing "
        "(if they only share IDs, pass --other-people)",
        "missing": "lack some of the model's measures, which the column `missing` names",
        "adapted_on": "are the controls on whom the model was adapted, and so validate nothing",
        "unharmonised": "come from a site or batch that the model has not harmonised",
        "other_software": "come from other software than the model's, "
        + " and ".join(model.get("software", [])),
    }
    lines += [
        f"People who {words}: {n}."
        for flag, words in flags.items()
        if (n := sum(map(bool, table.get(flag, []))))
    ]
    beside = _beside(output, _VALIDATION)
    beside.unlink(missing_ok=True)
    reasons = Counter(table.attrs["not_validated"].values()).most_common()
    if validation:
        write_json(validation | {"not_validated": dict(reasons)}, beside)
        figures = ", ".join(_figure(name, validation) for name in validation if "_ci_" not in name)
        lines.append(f"External validation, also in {beside}: {figures}")
    if reasons:
        none = "There is no validation, as everyone in --participants was left out of it:"
        lines.append("Left out of the validation:" if validation else none)
        lines += [f"  {count}: {reason}" for reason, count in reasons]
    return "\n".join(lines)
