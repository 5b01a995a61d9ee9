"""The analyses, in the order of their rows in the summary tables."""

from adgraph.analyses.added_value import AddedValue
from adgraph.analyses.analysis import Analysis, Experiment
from adgraph.analyses.final import Final
from adgraph.analyses.label_ratio import LabelRatio
from adgraph.analyses.multimodal import Multimodal
from adgraph.analyses.nested_cv import NestedCv
from adgraph.analyses.permutation import Permutation
from adgraph.analyses.regression import Regression
from adgraph.analyses.sensitivity import Sensitivity
from adgraph.analyses.site_out import SiteOut
from adgraph.scoring.summary import SHARED_TABLES

_IN_ORDER: tuple[type[Analysis], ...] = (
    LabelRatio,
    Sensitivity,
    NestedCv,
    SiteOut,
    Permutation,
    Regression,
    Multimodal,
    AddedValue,
    Final,
)
ANALYSES = {analysis.name: analysis for analysis in _IN_ORDER}
EXPERIMENTS = {name: kind for name, kind in ANALYSES.items() if issubclass(kind, Experiment)}
TABLES = SHARED_TABLES | {
    name: each.tables[name] for each in ANALYSES.values() for name in each.tables
}
