"""A method as it is declared: its parameters, what it accepts, and its part in a study.

Declarations import no model, and so no torch.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar, cast

from pydantic import BaseModel, ConfigDict, Field

from adgraph.params import CLASS

if TYPE_CHECKING:
    from adgraph.methods.interface import Model, Setting

LABEL_RATIO, NESTED_CV, MULTIMODAL = "label-ratio", "nested-cv", "multimodal"
T = TypeVar("T")
# No fit reads such a field, so receipts leave it out and a change to it retrains nothing.
Aside = Annotated[T, Field(exclude=True)]


@dataclass(frozen=True)
class Parameter:
    """`kind` is the type of its values, and `default` the estimator's.

    A protocol without a grid of its own takes that of the one before it, or else the default.
    """

    kind: Any
    default: Any
    quick: list[Any] | None = None
    standard: list[Any] | None = None
    paper: list[Any] | None = None

    def values(self, protocol: str) -> list[Any]:
        quick = self.quick or [self.default]
        standard = self.standard or quick
        return {"quick": quick, "standard": standard, "paper": self.paper or standard}[protocol]


@dataclass(frozen=True)
class InPaper:
    """A method's part in the paper of its experiment.

    Attributes:
        name: What the paper calls it, if not by its label.
        proposed: It is the experiment's own method.
        ranker: The paper tabulates its top regions.
        stripped: The methods that are this one without some of its parts.
        behind: The points of accuracy by which the proposed method led it.
        regions: The number of regions that were in its top for any task.
        scores: By classes: accuracy, sensitivity, specificity and AUC, in %.
    """

    proposed: bool = False
    ranker: bool = False
    stripped: tuple[str, ...] = ()
    behind: float | None = None
    regions: int | None = None
    scores: Mapping[tuple[str, str], tuple[float, ...]] = field(default_factory=dict)
    name: str = ""


class Method(BaseModel):
    """`name` is its key in params.yaml, and `module` has the two functions of `interface.Model`.

    Attributes:
        grid: The values to try. It is declared with those that make the method what it is, and
            the study's settings add those of the `parameters`.
        inputs: `all` features, those of one measure, `several` blocks, or `demographics`.
            Gaps are filled before it sees them.
        other_outcomes: For each kind that it predicts beside classes, the fields that then differ.
        transductive: It also learns from unlabelled rows.
        graph: It needs the subjects' kNN graph, and can use a GPU.
        selects: Its chosen regions are those that it keeps, however many. It can take clinical
            scores as further targets.
        further_shares: The parameters that weigh blocks other than volume and thickness, and so are
            0 in a study without any.
        label, look, notes: Its name, its place among the line styles, and its departures from
            the papers, for the report.
        seconds_per_fit: On one core with the papers' cohorts. It sizes jobs and estimates time.
        ranker: Its top regions are also tried in a linear SVM.
        ablation_of: The method of which it drops a part. It takes the values that are written for
            that one, and runs at the largest label ratio only.
        frozen: It gets a final model for `adgraph predict`.
        sensitivity: The parameters to vary one at a time.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    module: str
    grid: dict[str, list[Any]] = {}
    output: Literal["probabilities", "decisions", "value", "ranking", "either"] = "probabilities"
    inputs: str = "all"
    transductive: bool = False
    graph: bool = False
    selects: bool = False

    parameters: Aside[dict[str, Parameter]] = {}
    further_shares: Aside[tuple[str, ...]] = ()
    experiments: Aside[tuple[str, ...]] = (LABEL_RATIO, NESTED_CV)
    seconds_per_fit: Aside[float] = 0.01
    ranker: Aside[bool] = False
    ablation_of: Aside[str | None] = None
    frozen: Aside[bool] = True
    sensitivity: Aside[dict[str, Parameter]] = {}
    other_outcomes: Aside[dict[str, dict[str, Any]]] = {}
    label: Aside[str]
    look: Aside[int | None] = None
    notes: Aside[tuple[str, ...]] = ()
    paper: Aside[InPaper] = InPaper()

    def but(self, **changes: Any) -> Self:
        return type(self)(**dict(self) | changes)

    def predicting(self, kind: str) -> Self | None:
        """The method for this kind of outcome, if it has one."""
        if kind == CLASS:
            return self
        changes = self.other_outcomes.get(kind)
        return None if changes is None else self.but(output="value", **changes)

    def fixing(self, **values: Any) -> Self:
        parameters = {name: each for name, each in self.parameters.items() if name not in values}
        return self.but(parameters=parameters, grid=self.grid | {k: [values[k]] for k in values})

    def tuning(self, protocol: str, **written: list[Any]) -> Self:
        """With the protocol's grid, but for the `written` values."""
        grid = {key: written.get(key) or p.values(protocol) for key, p in self.parameters.items()}
        return self.but(grid=self.grid | grid)

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: parameter.default for name, parameter in self.parameters.items()}

    @property
    def model(self) -> "Model":
        return cast("Model", import_module(self.module))

    @property
    def size(self) -> int:
        return prod(map(len, self.grid.values()))

    @property
    def is_tuned(self) -> bool:
        """Whether inner folds have anything to choose: a setting, or a number of epochs."""
        return self.size > 1 or self.transductive

    def fits(self, inner_folds: int) -> int:
        """In tuning it and refitting the best setting."""
        return self.is_tuned * (1 if self.transductive else inner_folds) * self.size + 1

    @property
    def settings(self) -> "list[Setting]":
        return [dict(zip(self.grid, point, strict=True)) for point in product(*self.grid.values())]

    @property
    def estimators(self) -> list[str]:
        """The dotted names of the classifiers that the user has named in its grid."""
        return self.grid.get("estimator", [])

    @property
    def has_probabilities(self) -> bool:
        if self.output == "either":
            return all(cast(Any, self.model).has_probabilities(each) for each in self.settings)
        return self.output == "probabilities"
