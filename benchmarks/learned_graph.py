"""What IDGCN gains by learning its graph: `python -m benchmarks.learned_graph develop|judge`.

It gives the figures of docs/methods/graph-models.md. Try changes with `develop`.
"""

import sys
from multiprocessing import get_context

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.tasks import development_tasks, judging_tasks, method, show
from tests.analyses.methods import standard_run

IDGCN, GCN = method("idgcn"), method("gcn")
METHODS = {
    "idgcn": IDGCN,
    "printed sign": IDGCN.but(grid=IDGCN.grid | {"edge_sign": [1]}),
    "untrained": IDGCN.but(grid=IDGCN.grid | {"max_epochs": [1]}),
    "gcn": GCN,
    # As many settings as IDGCN has, with IDGCN's weight decay among them.
    "gcn, 8 settings": GCN.but(grid=GCN.grid | {"weight_decay": [5e-4, 1e-2, 5e-2, 1e-1]}),
    "logistic": method("logistic"),
}
GRAPH = ["graph_shift", "graph_shift_to_self", "within_class_before", "within_class_after"]


@threadpool_limits.wrap(limits=1)
def measure(family, name, task):
    """In %: each method's balanced accuracy, and what became of its graph."""
    rows = {}
    for label, each in METHODS.items():
        run = standard_run(each, task)
        score = {"balanced_accuracy": run.predictions.summarise("balanced_accuracy")["mean"]}
        rows[family, name, label] = score | dict(run.splits.filter(GRAPH).mean())
    return 100 * pd.DataFrame(rows).T.rename_axis(["family", "task", "method"])


if __name__ == "__main__":
    tasks = {"develop": development_tasks, "judge": judging_tasks}[sys.argv[1]]()
    with get_context("spawn").Pool() as pool:
        figures = pd.concat(pool.starmap(measure, tasks, chunksize=1))
    scores = figures["balanced_accuracy"].unstack()[list(METHODS)].drop(columns="untrained")
    scores["lead over gcn"] = scores["idgcn"] - scores["gcn"]
    show("Balanced accuracy", scores)
    show("By family", scores.groupby("family").mean())
    show("Over tasks", scores.agg(["mean", "sem"]))
    show("The graph", figures[GRAPH].dropna().groupby(["method", "family"]).mean())
