"""What `adgraph init` is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from adgraph.params import Measured


@dataclass(frozen=True)
class Request:
    """The command's options. `features` has the paths of each feature set that was given.

    The fields from `tables` to `atlases` are by the names of the user's own blocks.
    """

    demo: bool
    adni: Path | None
    oasis1: bool
    participants: Path | None
    label: str
    columns: dict[str, str]
    id_pattern: str | None
    headers: dict[str, str]
    features: Mapping[str, Sequence[Path]]
    tables: Mapping[str, Sequence[Path]]
    blocks: Mapping[str, Sequence[str]]
    parcellations: Mapping[str, str]
    maps: Mapping[str, Sequence[Path]]
    atlases: Mapping[str, str]
    tasks: Sequence[str]
    outcomes: Sequence[Measured]
    all_visits: bool
    hold_out: Mapping[str, Sequence[str]]
    experiments: Sequence[str]
    methods: Sequence[str]
    protocol: str
