"""The built-in methods."""

from adgraph.methods.baselines import declared as baselines
from adgraph.methods.fusion import declared as fusion
from adgraph.methods.graph import declared as graph
from adgraph.methods.matching import declared as matching
from adgraph.methods.rfslda import declared as rfslda

METHODS = {
    method.name: method
    for method in (
        *graph.METHODS,
        rfslda.RFSLDA,
        baselines.ANOVA,
        *matching.METHODS,
        fusion.FUSION,
        *baselines.LINEAR,
    )
}
