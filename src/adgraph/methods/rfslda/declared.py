"""RFS-LDA. Published figures are from Zhu et al., sections 3.2-3.3."""

from adgraph.methods.method import LABEL_RATIO, InPaper, Method, Parameter
from adgraph.params import Positive

RFSLDA = Method(
    name="rfslda",
    label="RFS-LDA",
    module="adgraph.methods.rfslda.rfslda",
    experiments=(LABEL_RATIO,),
    seconds_per_fit=0.04,
    parameters={
        "lambda1": Parameter(Positive, 1.0),
        "lambda2": Parameter(Positive, 10.0, [100.0], [10.0, 100.0], [1.0, 10.0, 100.0]),
        "lambda3": Parameter(Positive, 0.1, [0.01, 0.1], paper=[0.01, 0.1, 1.0]),
        "gamma": Parameter(Positive, 1.0),
    },
    output="decisions",
    transductive=True,
    ranker=True,
    look=4,
    notes=(
        "RFS-LDA's η is held fixed, since its adaptive form diverges with fewer labels than "
        "features.",
    ),
    paper=InPaper(ranker=True, behind=4.10, regions=36),
)
