"""What params.yaml may hold. The comments in params.yaml say what each value means.

Sources and analyses declare sections of their own, which `pipeline.settings` adds to these.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar, cast, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
    model_validator,
)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError("a value is listed twice")
    return values


def _has_person(pattern: str) -> str:
    try:
        groups = set(re.compile(pattern).groupindex)
    except re.error as error:
        raise ValueError(f"it is no regular expression ({error})") from None
    if groups - {"visit"} != {"person"}:
        raise ValueError("it needs the group (?P<person>...), and may have (?P<visit>...)")
    return pattern


Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, le=1)]
Whole = Annotated[int, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]
Folds = Annotated[int, Field(ge=2)]
# Names become folders and Snakemake wildcards.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.+-]{0,79}$")]
Words = Annotated[list[str], BeforeValidator(as_list), AfterValidator(distinct)]
SomeWords = Annotated[Words, Field(min_length=1)]
BlockName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$")]
Protocol = Literal["quick", "standard", "paper"]
PROTOCOLS = get_args(Protocol)
CLASS, NUMBER, EVENT = "class", "number", "time to an event"
HOLD_OUT = "hold-out"
S = TypeVar("S", bound="Section")


class Section(BaseModel):
    """The settings under `key`. The protocol `quick` replaces the defaults that it names."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, frozen=True)
    key: ClassVar[str]
    quick: ClassVar[Mapping[str, Any]] = {}

    @model_validator(mode="before")
    @classmethod
    def _empty_means_default(cls, written: Any, info: ValidationInfo) -> Any:
        if not isinstance(written, dict):
            return written
        given = {k: v for k, v in written.items() if v is not None or k not in cls.model_fields}
        return {**cls.quick, **given} if info.context == "quick" else given


class Data(Section):
    simulated: bool = False
    participants: str | None = None
    label: str = "diagnosis"
    columns: dict[str, str] = {}
    adni: str | None = None
    tables: dict[BlockName, SomeWords] = {}
    blocks: dict[BlockName, SomeWords] = {}
    parcellations: dict[BlockName, Name] = {}
    maps: dict[BlockName, SomeWords] = {}
    atlases: dict[BlockName, str] = {}
    statistics: dict[BlockName, Literal["sum", "mean"]] = {}
    visit: str | None = None
    all_visits: bool = False
    id_pattern: Annotated[str, AfterValidator(_has_person)] | None = None
    headers: dict[str, str] = {}
    codes: dict[str, dict[str, str]] = {}
    missing_values: Words = []

    @property
    def has_own_features(self) -> bool:
        """Whether it names any features beside ADNI's. A subclass adds the feature sets' paths."""
        sets = (k for k, value in self if k not in Data.model_fields and isinstance(value, list))
        return bool(self.tables or self.maps or any(map(self.paths, sets)))

    def paths(self, feature_set: str) -> list[str]:
        return list(getattr(self, feature_set))


class _OfColumns(Section):
    @property
    def columns(self) -> dict[str, str]:
        return self.model_dump(exclude={"unit", "horizon"}, exclude_none=True)

    def in_columns(self, columns: Mapping[str, str]) -> Self:
        """With the user's own header for a column such as `age`."""
        return self.model_copy(update={k: columns.get(n, n) for k, n in self.columns.items()})


class Continuous(_OfColumns):
    """A task that predicts the number in a column."""

    kind: ClassVar[str] = NUMBER

    continuous: str

    @property
    def headers(self) -> list[str]:
        return [self.continuous]


class TimeToEvent(_OfColumns):
    """A task that predicts when an event happens. `time`, `event` and `since` name columns."""

    kind: ClassVar[str] = EVENT

    time: str
    event: str
    since: str | None = None
    unit: Literal["years", "months", "weeks", "days"] | None = None
    horizon: Positive | None = None

    @property
    def headers(self) -> list[str]:
        return [self.time, self.event]


def _kind_of_task(written: Any) -> str:
    given = dict(written) if isinstance(written, dict | Section) else None
    return "[classes]" if given is None else "[number]" if "continuous" in given else "[event]"


Measured = Continuous | TimeToEvent
MEASURED = {"[number]": Continuous, "[event]": TimeToEvent}
Target = Annotated[
    Annotated[Words, Field(min_length=2), Tag("[classes]")]
    | Annotated[Continuous, Tag("[number]")]
    | Annotated[TimeToEvent, Tag("[event]")],
    Discriminator(_kind_of_task),
]


class Selection(Section):
    standard_labels: bool = True
    rename: dict[str, str] = {}
    where: dict[str, Words] = {}
    leave_out: Words = ["*381_S_*", "ADNI381S*"]
    max_loss: Share = 0.2
    window_days: Whole = 90


class Predictors(Section):
    leave_out: Words = []
    allow: Words = []
    mri: Words = []


class Confounds(Section):
    regress: Words = []
    harmonise: bool = False
    batch: SomeWords = ["site"]
    min_site_size: Annotated[int, Field(ge=3)] = 10

    def __bool__(self) -> bool:
        return bool(self.regress) or self.harmonise


class Resources(Section):
    memory_gb: Positive = 2.0
    minutes_per_job: Positive = 2.0


class Params(Section):
    seed: Whole = 0
    protocol: Protocol = "standard"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    data: Data = Data()
    cohort: Selection = Selection()
    predictors: Predictors = Predictors()
    tasks: Annotated[dict[Name, Target], Field(min_length=1)]
    experiments: Words = []
    primary_method: Name | None = None
    class_weights: bool = True
    top_regions: Count = 15
    confounds: Confounds = Confounds()
    compute: Resources = Resources()
    methods: Annotated[dict[Name, dict[str, Any] | None], Field(min_length=1)]

    @property
    def classes(self) -> dict[str, list[str]]:
        """Of the tasks that have any."""
        return {name: task for name, task in self.tasks.items() if isinstance(task, list)}

    @property
    def outcomes(self) -> dict[str, Measured]:
        """Of the other tasks."""
        return {name: task for name, task in self.tasks.items() if not isinstance(task, list)}

    @property
    def visit_window(self) -> int | None:
        """In days, if rows are visits."""
        return self.cohort.window_days if self.data.all_visits else None

    def section(self, kind: type[S]) -> S:
        return cast(S, getattr(self, kind.key))


@dataclass(frozen=True)
class Needs:
    """What some settings ask of the inputs.

    Attributes:
        required: Columns of the participants table that nobody can do without.
        numbers: Columns to read as numbers.
        spreads: Whether to read each feature's spread within its region.
    """

    required: frozenset[str] = frozenset()
    numbers: frozenset[str] = frozenset()
    spreads: bool = False

    def __or__(self, other: "Needs") -> "Needs":
        spreads = self.spreads or other.spreads
        return Needs(self.required | other.required, self.numbers | other.numbers, spreads)
