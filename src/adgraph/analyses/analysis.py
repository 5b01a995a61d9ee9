"""An analysis: its settings, its splits, how to run them, and its summary tables."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from adgraph.data.design import Design
from adgraph.errors import StudyError
from adgraph.methods.method import Method
from adgraph.params import CLASS, Confounds, Measured, Needs, Params, Section, SomeWords
from adgraph.sources.source import FeatureSet

if TYPE_CHECKING:
    import pandas as pd

    from adgraph.analyses.training import Training
    from adgraph.data.dataset import Dataset
    from adgraph.data.splits import Partition
    from adgraph.scoring.finished_runs import FinishedRun

Tables = Iterator[tuple[str, "pd.DataFrame"]]
"""Rows for a job's files, by the files' names."""

Summary = Mapping[str, Iterable[dict[str, Any]]]
"""Rows for the summary tables, by the tables' names."""


@dataclass(frozen=True)
class Task:
    """What an experiment predicts, and by which features: `classes`, or what is `measured`."""

    experiment: str
    name: str
    classes: list[str]
    designs: list[Design]
    measured: Measured | None = None

    @classmethod
    def of(cls, experiment: str, name: str, params: Params, designs: list[Design]) -> Self:
        return cls(
            experiment, name, params.classes.get(name, []), designs, params.outcomes.get(name)
        )

    @property
    def kind(self) -> str:
        return self.measured.kind if self.measured else CLASS

    @property
    def feature_sets(self) -> list[str]:
        return [design.feature_set for design in self.designs]

    @property
    def folder(self) -> str:
        return f"results/cohort/tasks/{self.experiment}/{self.name}"

    @property
    def controls(self) -> str:
        """The folder of the dataset on which its final models' norms are fitted."""
        return f"{self.folder}/controls"


@dataclass(frozen=True)
class Run:
    """One method in one analysis of one task. `folders` hold its parts.

    A final model's test names the held-out `cohort`.
    """

    analysis: str
    task: Task
    method: Method
    folders: list[str]
    cohort: str | None = None


class Splitter(Protocol):
    """A dataclass of the settings from which a task's splits follow."""

    def split(self, dataset: "Dataset", task: str) -> "list[Partition]": ...


@dataclass(frozen=True)
class Conditions:
    """What surrounds a method's fits."""

    class_weights: bool = True
    confounds: Confounds = field(default_factory=Confounds)
    neighbours: int | None = None
    inner_folds: int = 5
    clinical: Sequence[str] = ()

    @classmethod
    def of(cls, params: Params, method: Method, **own: Any) -> "Conditions":
        """Without the settings that cannot bear on this method, so that they do not retrain it."""
        bears = {
            "neighbours": method.graph,
            "clinical": method.selects and method.output != "value",
        }
        confounds = Confounds() if method.inputs == "demographics" else params.confounds
        return cls(
            params.class_weights, confounds, **{k: own[k] for k in own if bears.get(k, True)}
        )


@dataclass(frozen=True)
class Work:
    """What an analysis does with one method on one task: numbered `rounds` of `fits` each.

    Attributes:
        splits: The analysis whose splits the rounds are.
        graph: Whether all fits share the task's stored graph.
        folder: Its name if the work cannot be cut into parts. Then `rounds` is only a guess.
    """

    analysis: "Analysis"
    method: Method
    conditions: Conditions
    rounds: range
    fits: int
    splits: str | None = None
    graph: bool = False
    folder: str | None = None


@dataclass(frozen=True)
class Analysis(ABC):
    """A subclass's fields are the settings that its jobs may see.

    Attributes:
        name: Its folder under results/fits.
        title: Its name in the report.
        experiments: Those on whose tasks it runs.
        section: Its part of params.yaml.
        tables: The columns of its own summary tables, by the tables' names.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    experiments: ClassVar[tuple[str, ...]]
    section: ClassVar[type[Section] | None] = None
    tables: ClassVar[Mapping[str, str]] = {}

    @classmethod
    def needs(cls, params: Params) -> Needs:
        return Needs()

    @classmethod
    def splitter(cls, params: Params) -> Splitter | None:
        return None

    @classmethod
    @abstractmethod
    def plan(cls, params: Params, task: Task, method: Method) -> Work | None:
        """None if there is nothing to do for this method."""

    def inputs(self, task: Task) -> list[str]:
        """The results that it reads by itself."""
        return []

    def why_not(self, dataset: "Dataset") -> str | None:
        """What the dataset lacks for this analysis."""
        return None

    @abstractmethod
    def run(self, job: "Training") -> Tables:
        """Every round gives a row of `splits`, with its `split`, `fits` and `epochs`."""

    @classmethod
    def summarise(cls, run: "FinishedRun", top: int) -> Summary:
        """Import `scoring` within this and `compare`: a change to it then retrains nothing."""
        return {}

    @classmethod
    def compare(cls, rivals: "Sequence[FinishedRun]") -> Summary:
        """`rivals` are the runs of all methods on one task."""
        return {}


class Experiment(Analysis):
    """An analysis that chooses its own tasks and features. Others run on those.

    `usual_subjects` is the size of cohort at which its methods' seconds per fit were measured.
    Unless it `takes_visits`, it has each person's first row alone.
    """

    usual_subjects: ClassVar[int]
    takes_visits: ClassVar[bool] = True

    @classmethod
    @abstractmethod
    def tasks(cls, params: Params, feature_sets: Mapping[str, FeatureSet]) -> list[Task]: ...

    @classmethod
    def summarise(cls, run: "FinishedRun", top: int) -> Summary:
        from adgraph.scoring.summary import of_experiment

        return of_experiment(run, top)

    @classmethod
    def compare(cls, rivals: "Sequence[FinishedRun]") -> Summary:
        from adgraph.scoring.summary import of_rivals

        return of_rivals(rivals)


class OnFeatures(Section):
    """The settings with which an experiment chooses its features."""

    feature_set: SomeWords | None = None
    head_size_correction: bool | None = None

    def designs(
        self, experiment: str, sets: Mapping[str, FeatureSet], feature_type: str, **how: str
    ) -> list[Design]:
        """By default its paper's features, or else the other paper's, or else all."""
        papers = [name for name in sets if sets[name].experiment]
        usual = [name for name in papers if sets[name].experiment == experiment] or papers or sets
        owners = {part: name for name in sets for part in sets[name].part_names()}
        types: dict[str, list[str]] = {}
        for name in self.feature_set or usual:
            if name not in sets and name not in owners:
                raise StudyError(
                    f"params.yaml: {self.key}.feature_set is {name}, for which data names no "
                    f"input. There are {', '.join(dict.fromkeys([*sets, *owners]))}."
                )
            owner, kind = (name, feature_type) if name in sets else (owners[name], name)
            types.setdefault(owner, []).append(
                kind if name not in sets or owner in papers else "every"
            )
        return [
            Design(
                name,
                own if own[1:] else own[0],
                sets[name].divides(self.head_size_correction),
                **how,
            )
            for name, own in types.items()
        ]
