"""The method of the multimodal experiment."""

from adgraph.methods.method import MULTIMODAL, InPaper, Method, Parameter
from adgraph.params import EVENT, NUMBER, Positive

FUSION = Method(
    name="fusion",
    label="Fusion",
    module="adgraph.methods.fusion.fusion",
    experiments=(MULTIMODAL,),
    seconds_per_fit=0.03,
    parameters={"prior_sd": Parameter(Positive, 1.5)},
    other_outcomes={
        NUMBER: {"module": "adgraph.methods.fusion.regression"},
        EVENT: {"module": "adgraph.methods.fusion.survival", "seconds_per_fit": 0.06},
    },
    look=0,
    paper=InPaper(proposed=True),
    notes=(
        "Fusion is in neither paper. It carries Liu et al.'s idea, one kernel for each kind of "
        "feature, to any number of blocks.",
    ),
)
